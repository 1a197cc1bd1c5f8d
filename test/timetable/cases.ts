import { readFileSync } from 'node:fs';
import { parseCron } from '../../src/timetable/cron.js';

export const casesOf = (name: string) =>
  readFileSync(new URL(`../conformance/${name}.jsonl`, import.meta.url), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

export const cronRule = (cron: string, timezone = 'UTC', except?: string[]) =>
  ({ kind: 'cron', cron: parseCron(cron).text, timezone, except }) as const;

export const iso = (time: number) => new Date(time).toISOString().replace('.000', '');
