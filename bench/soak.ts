// Catches up years of a daily DAG while its worker is killed twice, and checks every date. Build first.
// Usage: npm run soak [-- --start 2018-07-01]
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import type { Client } from '@temporalio/client';
import { DateTime } from 'luxon';
import { keeperId, runId } from '../src/protocol/names.js';
import { openContext } from '../src/temporal/connect.js';
import { listRunWorkflows } from './chaos/histories.js';
import { onStage } from './stage.js';

const DAG_ID = 'years';
const ZONE = 'Asia/Kolkata';
const HANG_MS = 180_000;
/** A keeper continues as new soon after 500 events. Temporal suggests that at 4,096 events or 4 MB. */
const HISTORY_BOUND = { events: 1000, bytes: 4 * 1024 * 1024 };

const { start } = parseArgs({ options: { start: { type: 'string', default: '2018-07-01' } } }).values;
const first = DateTime.fromISO(`${start}T02:00`, { zone: ZONE });
const days = Math.floor(-first.diffNow('days').days);
if (!(days >= 3)) {
  console.error(`--start must be a day such as 2018-07-01, at least three days ago, and not "${start}".`);
  process.exit(2);
}
const expected = Array.from({ length: days }, (_, day) => runId(DAG_ID, first.plus({ days: day }).toMillis()));

const DAG_FILE = `import { appendFileSync } from 'node:fs';
import { dag, task } from 'tempodag';
const note = task({ id: 'note', run: ({ runId }) => appendFileSync('ran.txt', runId + '\\n') });
export default dag({ id: '${DAG_ID}', schedule: '0 2 * * *', timezone: '${ZONE}', start: '${start}', catchup: true, tasks: [note] });
`;

/** Waits for `measure` to reach `goal`, for as long as it keeps changing. */
async function reach(what: string, goal: number, measure: () => Promise<number>): Promise<void> {
  for (let last = -1, changedAt = 0; ; await sleep(250)) {
    const count = await measure();
    if (count >= goal) return;
    if (count !== last) [last, changedAt] = [count, Date.now()];
    if (Date.now() - changedAt > HANG_MS) throw new Error(`It hangs at ${count} of ${goal} ${what}.`);
  }
}

/** The size of each history that the keeper has had. */
async function keeperHistories(temporal: Client) {
  const sizes = [];
  for await (const execution of temporal.workflow.list({ query: `WorkflowId = '${keeperId(DAG_ID)}'` })) {
    const { historyLength, historySize } = await temporal.workflow
      .getHandle(execution.workflowId, execution.runId)
      .describe();
    sizes.push({ events: historyLength, bytes: historySize ?? NaN });
  }
  return sizes;
}

await onStage({ 'dags/years.js': DAG_FILE, 'ran.txt': '' }, async (stage) => {
  const { temporal, close } = await openContext(stage.clientOptions);
  stage.atEnd(close);
  const ran = async () => (await readFile(join(stage.dir, 'ran.txt'), 'utf8')).split('\n').slice(0, -1);
  const datesRun = async () => new Set(await ran()).size;
  const completed = `WorkflowId BETWEEN '${expected[0]}' AND '${expected.at(-1)}' AND ExecutionStatus = 'Completed'`;

  await stage.deploy();
  const began = Date.now();
  let worker = await stage.start('worker');
  for (const share of [1 / 3, 2 / 3]) {
    await reach('dates', Math.floor(days * share), datesRun);
    await worker.kill();
    console.error(`Killed the worker after ${await datesRun()} of ${days} dates.`);
    worker = await stage.start('worker');
  }
  await reach('dates', days, datesRun);
  await reach('completed runs', days, async () => (await temporal.workflow.count(completed)).count);
  await reach('intervals with no gap', days, async () => days - (await stage.client.gaps(DAG_ID)).length);
  const seconds = (Date.now() - began) / 1000;

  // An interval that has ended since the start is left out.
  const isDue = (id: string) => id <= expected.at(-1)!;
  const runs = (await listRunWorkflows(temporal)).map(({ workflowId }) => workflowId).filter(isDue);
  const executions = (await ran()).filter(isDue);
  const histories = await keeperHistories(temporal);
  const largest = (size: 'events' | 'bytes') => Math.max(...histories.map((history) => history[size]));
  const checks = {
    'each date has one run': runs.toSorted().join() === expected.join(),
    "each date's task ran": [...new Set(executions)].sort().join() === expected.join(),
    "the keeper's history is bounded":
      largest('events') <= HISTORY_BOUND.events && largest('bytes') <= HISTORY_BOUND.bytes,
  };
  console.log(`${days} dates from ${start} in ${seconds.toFixed(0)} s: ${runs.length} runs, and no gaps.`);
  console.log(`${executions.length - days} attempts were repeated after a kill.`);
  const size = `${largest('events')} events and ${(largest('bytes') / 1024).toFixed(0)} KB`;
  console.log(`The largest of the keeper's ${histories.length} histories: ${size}.`);
  for (const [claim, holds] of Object.entries(checks)) console.log(`${holds ? 'ok' : 'FAILED'}: ${claim}`);
  if (Object.values(checks).includes(false)) process.exitCode = 1;
});
