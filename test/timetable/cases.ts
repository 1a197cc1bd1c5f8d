import { readFileSync } from 'node:fs';
import { parseCron } from '../../src/timetable/cron.js';
import { ticksOf } from '../../src/timetable/ticks.js';

export const casesOf = (name: string) =>
  readFileSync(new URL(`../conformance/${name}.jsonl`, import.meta.url), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

export const cronRule = (cron: string, timezone = 'UTC', except?: string[]) =>
  ({ kind: 'cron', cron: parseCron(cron).text, timezone, except }) as const;

export const iso = (time: number) => new Date(time).toISOString().replace('.000', '');

export function ticksIn(rule, from: number, to: number) {
  const [ticks, found] = [ticksOf(rule), []];
  for (let tick = ticks.after(from - 1); tick < to; tick = ticks.after(tick)) found.push(tick);
  return found;
}

/** Days on which clocks changed: by half an hour, at midnight, across midnight, by two hours, and by a whole day. */
export const CLOCK_CHANGES = Object.entries({
  'America/New_York': ['2024-03-10', '2024-11-03', '1987-04-05'],
  'Europe/Zurich': ['2024-03-31', '2024-10-27'],
  'Europe/London': ['2024-03-31', '2024-10-27'],
  'Australia/Lord_Howe': ['2024-04-07', '2024-10-06'],
  'America/Sao_Paulo': ['2018-02-18', '2018-11-04'],
  'America/Havana': ['2020-03-08', '2020-11-01'],
  'America/St_Johns': ['2006-04-02', '2006-10-29'],
  'Antarctica/Troll': ['2024-03-31', '2024-10-27'],
  'Pacific/Chatham': ['2024-04-07', '2024-09-29'],
  'Asia/Kathmandu': ['1986-01-01'],
  'Pacific/Apia': ['2011-12-30'],
}).flatMap(([zone, days]) => days.map((day) => [zone, day]));
