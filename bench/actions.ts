// Counts what Temporal Cloud would bill, from the histories and the server's counters. Build first.
// Usage: npm run bench:actions
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { freePort } from '../src/server/ports.js';
import { WORKFLOW_TYPES } from '../src/protocol/names.js';
import { temporalOf } from './speed/contenders.js';
import { onStage } from './stage.js';

const SECOND = 1000;
const DAY = 86_400 * SECOND;
/** Besides the workflow that it starts. */
const ACTIONS_OF_A_FIRING = 2;

const BILLED_EVENTS = {
  workflows: 'workflowExecutionStartedEventAttributes',
  children: 'startChildWorkflowExecutionInitiatedEventAttributes',
  activities: 'activityTaskScheduledEventAttributes',
  timers: 'timerStartedEventAttributes',
  signals: 'workflowExecutionSignaledEventAttributes',
  updates: 'workflowExecutionUpdateAcceptedEventAttributes',
} as const;
const BILLED_CALLS = { heartbeats: 'RecordActivityTaskHeartbeat', queries: 'QueryWorkflow' };

type Counts = Record<string, number>;

async function actionsSoFar(temporal: Client, metricsPort: number): Promise<Counts> {
  const counts: Counts = {};
  const add = (kind: string, count: number) => (counts[kind] = (counts[kind] ?? 0) + count);
  const metrics = (await (await fetch(`http://127.0.0.1:${metricsPort}/metrics`)).text()).split('\n');
  const requests = metrics.filter((line) => /^\w*service_requests\{.*service_name="frontend"/.test(line));
  if (requests.length === 0) throw new Error('The server counts no requests.');
  for (const [kind, call] of Object.entries(BILLED_CALLS)) {
    for (const line of requests) add(kind, line.includes(`"${call}"`) ? Number(line.split(' ').at(-1)) : 0);
  }
  for await (const { workflowId, runId, type } of temporal.workflow.list()) {
    const events = (await temporal.workflow.getHandle(workflowId, runId).fetchHistory()).events ?? [];
    for (const [kind, field] of Object.entries(BILLED_EVENTS)) add(kind, events.filter((event) => event[field]).length);
    // The local activities of one workflow task are one action.
    const markers = events.flatMap((event) => event.markerRecordedEventAttributes ?? []);
    add('local', new Set(markers.map((marker) => String(marker.workflowTaskCompletedEventId))).size);
    add('firings', type === WORKFLOW_TYPES.tick ? ACTIONS_OF_A_FIRING : 0);
  }
  return counts;
}

/** The actions of a daily DAG with these tasks, between two times that count from when its first run is due. */
async function count(tasks: string, fromSeconds: number, toSeconds: number): Promise<Counts> {
  const due = Math.ceil(Date.now() / SECOND + 60) * SECOND;
  const source = `import { dag, every, sensor, task } from 'tempodag';
const row = (length, run) => task({ id: 't' + length, after: length > 1 ? [row(length - 1, run)] : [], run });
const lasting = (ms) => () => new Promise((resolve) => setTimeout(resolve, ms));
export default dag({ id: 'daily', schedule: every('24h'), start: new Date(${due - DAY}), tasks: [${tasks}] });`;
  const metricsPort = await freePort();
  return onStage(
    { 'dags/daily.js': source },
    async (stage) => {
      const temporal = await temporalOf(stage);
      await stage.start('worker');
      await stage.deploy();
      const at = (seconds: number) =>
        sleep(due + seconds * SECOND - Date.now()).then(() => actionsSoFar(temporal, metricsPort));
      const [before, after] = [await at(fromSeconds), await at(toSeconds)];
      const gains = Object.entries(after).map(([kind, total]) => [kind, total - (before[kind] ?? 0)] as const);
      const all = gains.reduce((sum, [, gain]) => sum + gain, 0);
      return { all, ...Object.fromEntries(gains.filter(([, gain]) => gain > 0)) };
    },
    { metricsPort },
  );
}

const MEASURES = {
  'two idle minutes': () => count('row(1, () => {})', 120, 240),
  'a run of 1 task of 0.5 s': () => count('row(1, lasting(500))', -5, 120),
  'a run of 11 such tasks in a row': () => count('row(11, lasting(500))', -5, 120),
  'two minutes of a long task': () => count('row(1, lasting(1e6))', 150, 270),
  'two minutes of a sensor': () => count(`sensor({ id: 's', every: '1m', timeout: '1h', run: () => false })`, 150, 270),
};
// Each has a server of its own, and nearly all the time is spent waiting.
const rows = await Promise.all(Object.entries(MEASURES).map(async ([name, measure]) => [name, await measure()]));
console.table(Object.fromEntries(rows));
