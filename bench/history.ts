// `npm run bench:history`: lists a week out of a year's 100,000 changes, from a folder store. The target is a second.
import { randomUUID } from 'node:crypto';
import { execaNode } from 'execa';
import type { Change } from '../src/protocol/history.js';
import { fileChanges } from '../src/store/history.js';
import { openContext } from '../src/temporal/connect.js';
import { recordChange } from '../src/temporal/history.js';
import { DAY, HOUR } from '../src/timetable/units.js';
import { CLI, onStage, PROJECT } from './stage.js';

const CHANGES = 100_000;
const SPAN = 365 * DAY;
const TRIES = 5;

async function median(work: () => Promise<number>): Promise<string> {
  const times: number[] = [];
  let entries = 0;
  for (let tries = 0; tries < TRIES; tries++) {
    const began = performance.now();
    entries = await work();
    times.push(performance.now() - began);
  }
  return `${entries} entries in ${Math.round(times.sort((a, b) => a - b)[TRIES >> 1]!)} ms`;
}

await onStage({}, async ({ client, clientOptions, atEnd }) => {
  const ctx = await openContext(clientOptions);
  atEnd(() => ctx.close());
  const start = Date.now() - SPAN;
  // A file for each hour is the most that the workflow writes at this rate. The last hour is still in Temporal.
  const hours: Change[][] = [];
  for (let n = 0; n < CHANGES; n++) {
    const since = (n * SPAN) / CHANGES;
    const at = new Date(start + since).toISOString();
    const about = { dagId: `dag${n % 200}`, logicalDate: at, tasks: ['load'], note: 'The source was corrected.' };
    (hours[Math.floor(since / HOUR)] ??= []).push({ id: randomUUID(), at, by: 'ada', action: 'rerun', ...about });
  }
  for (const change of hours.pop()!) await recordChange(ctx.temporal, PROJECT, change);
  for (const changes of hours) await fileChanges(ctx.store, PROJECT, changes);

  const flags = Object.entries(clientOptions).flatMap(([name, value]) => [`--${name}`, value]);
  async function command(): Promise<number> {
    const { stdout } = await execaNode(CLI, ['history', '--since', '7d', '--json', ...flags], { ipc: false });
    return (JSON.parse(stdout) as unknown[]).length;
  }
  console.log(`A week, by the client: ${await median(async () => (await client.history({ since: '7d' })).length)}`);
  console.log(`A week, by the command: ${await median(command)}`);
  console.log(`All, by the client: ${await median(async () => (await client.history()).length)}`);
});
