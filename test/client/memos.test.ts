// Large states on a server that allows a memo 40 KB, as every test server does, and what happens when the store fails.
import { randomBytes } from 'node:crypto';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, test } from 'vitest';
import { connect } from '../../src/client/index.js';
import { runId } from '../../src/protocol/names.js';
import { ledgerKey, workflowFolder } from '../../src/store/keys.js';
import { readCopy } from '../../src/temporal/ledger-copy.js';
import { cleanUpLater } from '../support/cleanup.js';
import { scratchFolder } from '../support/folder.js';
import { testServer } from '../support/server.js';
import { storeOf, temporalOf } from '../support/temporal.js';
import { day, stage } from './stage.js';
import { LONG } from '../support/long.js';

const noise = (characters: number) => randomBytes((characters * 3) / 4).toString('base64');
const server = await testServer();
const PARAMS = `const given = t.params(z.object({ text: z.string().default('') }));`;
const { project, client, deploy, ran, days, states } = await stage(
  server,
  `import { createHash, randomBytes } from 'node:crypto';
  ${PARAMS}
  const sized = (id) => step(id, { inputs: { given } }, (c) => c.inputs.given.text.length);
  export const heavy = dag({ id: 'heavy', ...january, tasks: [sized('a')] });
  const feed = t.asset('feed');
  export const fed = dag({ id: 'fed', schedule: t.onAssets([feed]), tasks: [step('a', {}, (c) => c.assetEvents.length)] });
  const hold = t.approval({ id: 'hold' });
  const named = (n) => 't' + createHash('sha256').update(String(n)).digest('hex');
  const many = Array.from({ length: 1500 }, (_, n) => step(named(n), { after: [hold] }));
  export const wide = dag({ id: 'wide', ...january, tasks: [hold, ...many] });
  export const kept = dag({ id: 'kept', ...january, tasks: [step('a')] });
  export const lagging = dag({ id: 'lagging', ...january, maxActiveRuns: 1,
    tasks: [step('a', {}, (c) => c.logicalDate.day === 1 ? gate('lagging') : undefined)] });
  export const chatty = dag({ id: 'chatty', ...january, tasks: [step('a', {}, () => console.log('hello')), step('b')] });
  const parts = Array.from({ length: 24 }, (_, n) => step('p' + n, {}, () => randomBytes(11_000).toString('base64')));
  const inputs = Object.fromEntries(parts.map((part, n) => ['p' + n, part]));
  export const full = dag({ id: 'full', ...january, tasks: [...parts, step('join', { inputs: { ...inputs, given } })],
    onFailure: ({ event, text }) => record({ dag: 'full', task: 'alert', event, text }) });`,
);
await deploy();
await project.worker();
const temporal = await temporalOf(project);
const { ownLocation } = await storeOf(project);
const isStored = async (workflowId: string) =>
  (await temporal.describe(workflowId)).raw.workflowExecutionInfo.memo.fields.tempodag.metadata.encoding.toString() ===
  'tempodag/stored-memo';

async function clientWithAnotherStore(options = project.clientOptions) {
  const other = await connect({ ...options, store: scratchFolder() });
  cleanUpLater(() => other.close());
  return other;
}

async function erase(expect, ...workflowIds: string[]) {
  const { workflowService, options } = temporal.client;
  for (const workflowId of workflowIds) {
    const { runId } = await temporal.describe(workflowId);
    const workflowExecution = { workflowId, runId };
    await workflowService.deleteWorkflowExecution({ namespace: options.namespace, workflowExecution });
    const latest = () => temporal.describe(workflowId).catch(() => undefined);
    await expect.poll(async () => (await latest())?.runId).not.toBe(runId);
  }
}

describe.concurrent('with a worker', () => {
  test('a trigger with 97 KB of params that do not compress runs', async ({ expect }) => {
    await client.trigger('heavy', { date: day(1), params: { text: noise(97_000) } });
    expect(await client.wait('heavy', day(1))).toMatchObject({ state: 'success', tasks: { a: { output: 97_000 } } });
  });

  test('events past the limit wait for a paused DAG, whose keeper any client reads and revives', async ({ expect }) => {
    await client.pause('fed');
    for (let sent = 0; sent < 6; sent++) await client.emitAsset('feed', { data: noise(15_000) });
    await expect.poll(async () => (await temporal.ledger('fed')).events.length).toBe(6);
    expect(await isStored('fed/keeper')).toBe(true);

    await temporal.terminate('fed/keeper');
    await (await clientWithAnotherStore()).resume('fed');
    await expect.poll(() => states('fed')).toEqual(['success']);
    expect((await client.status('fed', 'latest')).tasks.a.output).toBe(6);
  });

  test('a run of many tasks is cancelled, and leaves its record', async ({ expect }) => {
    await client.trigger('wide', { date: day(1) });
    await expect.poll(async () => (await client.why('wide', day(1))).cause).toBe('approval');
    await client.cancel('wide', day(1));
    const { state, tasks } = await client.wait('wide', day(1));
    expect([state, Object.keys(tasks).length]).toEqual(['cancelled', 1501]);
    expect((await temporal.describe(runId('wide', Date.parse(day(1))))).status.name).toBe('CANCELLED');
  });

  test('a record outlives its keeper and its runs, and a prune, until the DAG is deleted', async ({ expect }) => {
    await client.backfill('kept', { from: day(1), to: day(3) });
    await expect.poll(() => states('kept')).toEqual(['success', 'success', 'success']);
    const copied = async () => (await readCopy(temporal.client, 'kept'))?.ledger.backfills[0]?.endedAt;
    await expect.poll(copied).toBeDefined();
    await erase(expect, ...[1, 2, 3].map((n) => runId('kept', Date.parse(day(n)))), 'kept/keeper');
    expect((await client.pruneStore({ olderThan: '1ms', dryRun: true })).removed).toBe(0);

    // The worker has the copy, though this client does not.
    const other = await clientWithAnotherStore();
    expect((await other.runs({ dagId: 'kept' })).map(({ state }) => state)).toEqual(['success', 'success', 'success']);
    expect((await client.dag('kept')).warnings).toEqual([expect.stringContaining('was restored from the copy')]);
    await client.backfill('kept', { from: day(1), to: day(4) });
    await expect.poll(() => states('kept')).toEqual(Array(4).fill('success'));
    expect(days('kept').sort()).toEqual([1, 2, 3, 4].map(day));

    await client.delete('kept');
    expect(await readCopy(temporal.client, 'kept')).toBeUndefined();
    await erase(expect, 'kept/keeper');
    await deploy();
    expect(await states('kept')).toEqual([]);
  });

  test('a copy that lags repeats no run', async ({ expect }) => {
    await client.backfill('lagging', { from: day(1), to: day(3) });
    await expect.poll(async () => (await readCopy(temporal.client, 'lagging'))?.ledger.active.length).toBe(1);
    const file = join(ownLocation, ledgerKey('lagging'));
    const old = readFileSync(file);
    project.open('lagging');
    await expect.poll(() => states('lagging')).toEqual(Array(3).fill('success'));
    await client.rerun('lagging', day(2));
    await client.wait('lagging', day(2));
    await client.trigger('lagging', { date: day(9) });
    await client.wait('lagging', day(9));

    await erase(expect, 'lagging/keeper');
    writeFileSync(file, old);
    await expect.poll(() => states('lagging')).toEqual(Array(4).fill('success'));
    expect((await client.runs({ dagId: 'lagging' })).map(({ rerun }) => rerun)).toEqual([0, 1, 0, 0]);
    expect(await client.backfills('lagging')).toMatchObject([{ state: 'success' }]);
    expect(days('lagging')).toEqual([1, 2, 3, 2, 9].map(day));
  });

  test('a run that the store holds up alerts, is explained, and goes on when it can', LONG, async ({ expect }) => {
    const blocked = join(ownLocation, workflowFolder(runId('full', Date.parse(day(1))), 'payloads'));
    mkdirSync(dirname(blocked), { recursive: true });
    writeFileSync(blocked, '');
    await client.trigger('full', { date: day(1), params: { text: noise(250_000) } });
    const named = expect.stringContaining(`Cannot use the store at ${project.store}`);
    await expect.poll(() => ran('full', 'alert')).toMatchObject([{ event: 'stuck', text: named }]);
    // The alert does not wait for the keeper to take in its warning.
    await expect.poll(async () => (await client.dag('full')).warnings).toEqual([named]);
    await expect(client.status('full', day(1))).rejects.toThrow(`Cannot use the store at ${project.store}`);
    expect((await client.why('full', day(1))).message).toEqual(named);

    rmSync(blocked);
    await expect.poll(() => states('full')).toEqual(['success']);
    expect(ran('full', 'alert')).toHaveLength(1);
  });

  test('a client with another store is told so, in place of an empty log', async ({ expect }) => {
    await client.trigger('chatty', { date: day(1) });
    await client.wait('chatty', day(1));
    const elsewhere = scratchFolder();
    const { code, stderr } = await project.cli('logs', 'chatty', day(1), 'a', '--store', elsewhere);
    expect(code).toBe(3);
    for (const part of [project.store, elsewhere, 'TEMPODAG_STORE']) expect(stderr).toContain(part);
    expect(await client.logs('chatty', day(1), 'b')[Symbol.asyncIterator]().next()).toMatchObject({ done: true });
  });
});

test(
  'a ledger in a store that is lost affects only its DAG, which can be restored or deleted',
  LONG,
  async ({ expect }) => {
    const ids = ['mended', 'removed', 'sound'];
    const own = await stage(
      server,
      PARAMS +
        ids
          .map(
            (id) =>
              `export const ${id} = dag({ id: '${id}', ...january, maxActiveRuns: 1, tasks: [step('a', { inputs: { given } }, () => gate('go'))] });`,
          )
          .join(''),
    );
    await own.deploy();
    const worker = await own.project.worker();
    for (const id of ids) await own.client.trigger(id, { date: day(1) });
    for (const id of ['mended', 'removed'])
      await own.client.trigger(id, { date: day(2), params: { text: noise(97_000) } });
    await expect.poll(() => ids.map((id) => own.ran(id).length)).toEqual([1, 1, 1]);
    await worker.kill();
    rmSync(own.project.store, { recursive: true });

    const warned = (await own.client.dags()).filter(
      ({ project, warnings }) => project === own.project.name && warnings.length > 0,
    );
    expect(warned.map(({ dagId }) => dagId)).toEqual(['mended', 'removed']);
    expect(warned[0].warnings[0]).toMatch(/cannot be read.*TEMPODAG_STORE.*tempodag delete mended/);
    expect((await own.client.runs()).map(({ dagId }) => dagId)).toContain('sound');
    expect((await own.deploy()).map(({ action }) => action)).toEqual(Array(3).fill('unchanged'));
    await expect(own.client.gaps('mended')).rejects.toThrow(/cannot be read/);

    await own.client.delete('removed');
    expect((await temporal.describe(runId('removed', Date.parse(day(1))))).status.name).not.toBe('RUNNING');
    own.project.open('go');
    await own.project.worker();
    await expect.poll(() => own.states('mended')).toEqual(['success', 'success']);
  },
);
