// npm run record:histories. It runs `dist`, so build first.
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { historyToJSON } from '@temporalio/common/lib/proto-utils';
import { connect } from '../../src/client/index.js';
import { packagePath } from '../../src/base/package-path.js';
import { FORMAT } from '../../src/protocol/release.js';
import { assetId, keeperId, poolId, runId, taskQueue, WORKFLOW_TYPES } from '../../src/protocol/names.js';
import { startServer } from '../../src/server/server.js';
import { openContext } from '../../src/temporal/connect.js';
import { readKeeper } from '../../src/temporal/keeper.js';
import { startWorker } from '../../src/worker/worker.js';
import {
  anonymize,
  FOLDER,
  formatHistory,
  IDENTITY as by,
  packPayloads,
  PAYLOADS_FILE,
  storedKeysIn,
  tracesIn,
} from './histories.js';

const folder = join(FOLDER, `r${FORMAT}`);
const path = packagePath('test', 'workflows', 'recorded-dags.ts');
const project = 'histories';
const date = '2024-01-01';
const runOf = (dagId) => runId(dagId, Date.parse(date));
const recorded = new Map();
const payloads = new Map();
const signal = AbortSignal.timeout(300_000);

async function until(what: string, find) {
  for (; !signal.aborted; await sleep(200)) {
    const found = await find().catch(() => undefined);
    if (found) return found;
  }
  throw new Error(`Gave up waiting for ${what}.`);
}

/** Plays a scene on a server of its own. */
async function onStage(dynamicConfig, scene) {
  const store = mkdtempSync(join(tmpdir(), 'tempodag-histories-'));
  const server = await startServer({ dynamicConfig });
  const options = { address: server.address, namespace: 'default', project, store };
  const client = await connect(options);
  const context = await openContext(options);
  const worker = await startWorker({ ...options, path });
  const { temporal } = context;
  try {
    const { faults } = await client.deploy(path);
    if (faults.length > 0) throw new Error(JSON.stringify(faults));
    await scene({
      client,
      temporal,
      reaches: (dagId, task, state) =>
        until(`${task} to be ${state}`, async () => (await client.task(dagId, date, task)).state === state),
      /** Keeps the history of the execution that is at `position` among those that match, oldest first. */
      async keep(name, query, position = 0) {
        const execution = await until(name, async () => {
          const all = [];
          for await (const one of temporal.workflow.list({ query })) all.push(one);
          return all.sort((a, b) => a.startTime - b.startTime).at(position);
        });
        const history = await temporal.workflow.getHandle(execution.workflowId, execution.runId).fetchHistory();
        recorded.set(name, anonymize(JSON.parse(historyToJSON(history))));
        for (const key of storedKeysIn(recorded.get(name))) payloads.set(key, await context.store.get(key));
        console.log(`recorded ${name}`);
      },
    });
  } finally {
    await worker.stop({ graceMs: 0 });
    await Promise.all([client.close(), context.close()]);
    await server.stop();
    rmSync(store, { recursive: true, force: true });
  }
}

const withId = (id) => `WorkflowId = "${id}"`;
const ended = (query, status = 'Completed') => `${query} AND ExecutionStatus = "${status}"`;

async function runEtl({ client, reaches }) {
  await client.trigger('etl', { date });
  await reaches('etl', 'review', 'waiting');
  await client.approve('etl', date, 'review', { by });
  await client.wait('etl', date, { signal });
}

await onStage({}, async (stage) => {
  const { client, temporal, reaches, keep } = stage;
  await client.trigger('waiter', { date });
  await reaches('waiter', 'wait', 'waiting');
  await runEtl(stage);
  await keep('run-succeeded', ended(withId(runOf('etl'))));
  await keep('run-waiting-for-a-dag', ended(withId(runOf('waiter'))));
  await until('the consumer', async () => (await client.runs({ dagId: 'consumer', state: 'success' }))[0]);
  await keep('keeper-of-a-consumer', withId(keeperId('consumer')));
  await keep('keeper-watched', withId(keeperId('etl')));
  await keep('pool', withId(poolId(project, 'warehouse')));
  await keep('asset', withId(assetId(project, 'orders')));

  await client.trigger('failing', { date, params: { limit: 2 } });
  await client.wait('failing', date, { signal });
  await client.rerun('failing', date, { tasks: ['load'] });
  await keep('run-failed', ended(withId(runOf('failing')), 'Failed'));
  await keep('run-rerun', ended(withId(runOf('failing'))));
  await keep('call-params', ended(`WorkflowType = "${WORKFLOW_TYPES.call}" AND WorkflowId STARTS_WITH "failing/"`));
  await keep('call-deadline', ended(`WorkflowType = "${WORKFLOW_TYPES.call}" AND WorkflowId STARTS_WITH "late/"`));
  await keep('keeper-with-a-deadline', withId(keeperId('late')));

  await client.trigger('timeout', { date });
  await client.trigger('cancelled', { date });
  await reaches('cancelled', 'again', 'success');
  await client.rerun('cancelled', date, { tasks: ['again'] });
  await client.mark('cancelled', date, { as: 'success', tasks: ['marked'], by });
  await reaches('cancelled', 'marked', 'success');
  await client.cancel('cancelled', date);
  await keep('run-cancelled', ended(withId(runOf('cancelled')), 'Canceled'));
  await keep('run-timed-out', ended(withId(runOf('timeout')), 'Failed'));

  const { id } = await client.backfill('backfilled', { from: date, to: '2024-01-02' });
  await client.waitForBackfill('backfilled', id, { signal });
  const tick = new Date('2024-01-04');
  await temporal.schedule.getHandle('backfilled').backfill({ start: tick, end: tick, overlap: 'ALLOW_ALL' });
  await keep('tick', ended(`WorkflowType = "${WORKFLOW_TYPES.tick}" AND WorkflowId STARTS_WITH "backfilled/"`));
  await keep('run-depending-on-past', ended(withId(runId('backfilled', Date.parse('2024-01-03')))));
  await keep('keeper-backfilling', withId(keeperId('backfilled')));
});

await onStage({ 'limit.historyCount.suggestContinueAsNew': 20 }, async (stage) => {
  await runEtl(stage);
  for (const id of ['a', 'b', 'c']) await stage.client.emitAsset('orders', { id });
  const ids = {
    run: runOf('etl'),
    keeper: keeperId('etl'),
    pool: poolId(project, 'warehouse'),
    asset: assetId(project, 'orders'),
  };
  for (const [name, id] of Object.entries(ids)) {
    await stage.keep(`${name}-continuing`, ended(withId(id), 'ContinuedAsNew'));
    await stage.keep(`${name}-continued`, withId(id), 1);
  }
});

await onStage({}, async ({ client, temporal, reaches, keep }) => {
  for (const id of ['terminated', 'unheard', 'large', 'contender', 'unmet', 'mapping'])
    await client.trigger(id, { date });
  const silent = { namespace: 'default', taskQueue: { name: taskQueue(project, 'silent') }, identity: by };
  // The first attempt is taken and never heard of again, and the second shows that it has timed out.
  const take = () =>
    temporal.withDeadline(Date.now() + 60_000, () => temporal.workflowService.pollActivityTaskQueue(silent));
  await take().then(take);
  await keep('run-with-an-activity-timeout', withId(runOf('unheard')));
  await keep('run-with-stored-payloads', ended(withId(runOf('large'))));
  await reaches('mapping', 'map[1]', 'success');
  await keep('run-in-a-map', withId(runOf('mapping')));
  await keep('run-in-line-for-a-pool', withId(runOf('contender')));
  await keep('pool-contended', withId(poolId(project, 'single')));
  await keep('run-still-waiting', withId(runOf('unmet')));

  await reaches('terminated', 'stay', 'running');
  await temporal.workflow.getHandle(runOf('terminated')).terminate();
  await client.wait('terminated', date, { signal });
  await keep('run-terminated', withId(runOf('terminated')));
  await temporal.workflow.getHandle(keeperId('terminated')).terminate();
  await client.trigger('terminated', { date: '2024-01-02' });
  await keep('keeper-terminated', ended(withId(keeperId('terminated')), 'Terminated'));
  await keep('keeper-revived', withId(keeperId('terminated')), 1);

  for (const [from, to] of [
    ['2024-03-09', '2024-03-10'],
    ['2024-11-02', '2024-11-03'],
  ]) {
    const { id } = await client.backfill('zoned', { from, to });
    await client.waitForBackfill('zoned', id, { signal });
  }
  await keep('keeper-through-clock-changes', withId(keeperId('zoned')));

  await client.emitAsset('refunds', { id: 'a', data: { rows: 2 } });
  await client.emitAsset('orders', { id: 'b' });
  await keep('run-on-assets', ended(`WorkflowType = "${WORKFLOW_TYPES.run}" AND WorkflowId STARTS_WITH "both/"`));
  await client.emitAsset('refunds', { id: 'c' });
  await until('the event', async () => (await readKeeper(temporal, 'both')).state.events[0]);
  await keep('keeper-holding-events', withId(keeperId('both')));
  await keep('asset-with-outside-events', withId(assetId(project, 'refunds')));
});

const traces = [...new Set([...recorded.values()].flatMap(tracesIn))];
if (traces.length > 0) throw new Error(`Nothing was written, since this tells of the machine:\n${traces.join('\n')}`);
mkdirSync(folder, { recursive: true });
const files = [...recorded].map(([name, history]) => [`${name}.json`, formatHistory(history)]);
for (const [name, content] of [...files, [PAYLOADS_FILE, packPayloads([...payloads])]]) {
  const kept = existsSync(join(folder, name));
  if (!kept) writeFileSync(join(folder, name), content);
  console.log(`${kept ? 'kept ' : 'wrote'} ${name}`);
}
