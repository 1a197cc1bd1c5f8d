// npm run record:histories [-- --overwrite]. It runs `dist`, so build first.
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { historyToJSON } from '@temporalio/common/lib/proto-utils';
import { connect } from '../../src/client/index.js';
import { packagePath } from '../../src/package-path.js';
import { assetId, keeperId, poolId, runId, WORKFLOW_TYPES } from '../../src/protocol/names.js';
import { startServer } from '../../src/server/server.js';
import { openContext } from '../../src/temporal/connect.js';
import { startWorker } from '../../src/worker/worker.js';
import { anonymize, FOLDER, formatHistory, IDENTITY as by, tracesIn } from './histories.js';

const { overwrite } = parseArgs({ options: { overwrite: { type: 'boolean' } } }).values;
const { version } = JSON.parse(readFileSync(packagePath('package.json'), 'utf8'));
const path = packagePath('test', 'workflows', 'recorded-dags.ts');
const project = 'histories';
const date = '2024-01-01';
const runOf = (dagId) => runId(dagId, Date.parse(date));
const recorded = new Map();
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

const traces = [...new Set([...recorded.values()].flatMap(tracesIn))];
if (traces.length > 0) throw new Error(`Nothing was written, since this tells of the machine:\n${traces.join('\n')}`);
mkdirSync(join(FOLDER, version), { recursive: true });
for (const [name, history] of recorded) {
  const file = join(FOLDER, version, `${name}.json`);
  const kept = existsSync(file) && !overwrite;
  if (!kept) writeFileSync(file, formatHistory(history));
  console.log(`${kept ? 'kept ' : 'wrote'} ${version}/${name}.json`);
}
