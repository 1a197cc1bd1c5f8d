import { randomUUID } from 'node:crypto';
import { describe, expect, test, vi } from 'vitest';
import { connect } from '../../src/client/index.js';
import { readFaults } from '../../src/client/read/faults.js';
import { openStore } from '../../src/store/open.js';
import { openContext } from '../../src/temporal/connect.js';
import { cleanUpLater } from '../support/cleanup.js';
import { scratchFolder } from '../support/folder.js';
import { testProject } from '../support/project.js';
import { testServer } from '../support/server.js';
import { startMinio } from './minio.js';

const [server] = await Promise.all([testServer(), startMinio('shared')]);
const [FIRST, SECOND] = ['2024-01-01', '2024-01-02'];

// Both namespaces make the same output, which is stored by its hash.
const dagFile = (id: string) => `import { dag, task } from 'tempodag';
  const make = task({ id: 'make', run: ({ log }) => (log('in ' + process.env.TEMPORAL_NAMESPACE), 'x'.repeat(100_000)) });
  const use = task({ id: 'use', inputs: { make }, run: ({ inputs }) => inputs.make.length });
  export default dag({ id: '${id}', tasks: [use] });`;

await server.temporal('operator', 'namespace', 'create', '--namespace', 'staging');
await vi.waitFor(() => server.temporal('schedule', 'list', '--namespace', 'staging'), 60_000);

/** The text of each entry, by key. Workers rewrite a ledger's copy in their own time, so that has none. */
async function contentsOf(location: string) {
  const store = openStore(location, '/nowhere');
  const contents = {};
  for (const root of ['v1', 'v2']) {
    for await (const { key } of store.list(root))
      contents[key] = key.includes('/ledgers/') ? '' : String(await store.get(key));
  }
  return contents;
}

describe.each([
  ['a folder', 'in_folder', () => scratchFolder()],
  ['S3', 'in_s3', () => `s3://shared/${randomUUID()}`],
])('two namespaces that share %s', (_, id, locate) => {
  test("neither lose nor see a byte of each other's, through deploy, delete and prune", async () => {
    const store = locate();
    const aws = Object.fromEntries(Object.entries(process.env).filter(([name]) => name.startsWith('AWS_')));
    const project = testProject({
      server,
      files: { 'dags/a.ts': dagFile(id) },
      env: { ...aws, TEMPODAG_STORE: store },
    });
    async function open(namespace: string) {
      const options = { ...project.clientOptions, namespace, store };
      const [client, context] = await Promise.all([connect(options), openContext(options, project.dir)]);
      cleanUpLater(() => Promise.all([client.close(), context.close()]));
      await Promise.all([client.deploy(project.dags), project.worker([], { TEMPORAL_NAMESPACE: namespace })]);
      return {
        client,
        context,
        async run(date: string) {
          await client.trigger(id, { date });
          expect((await client.wait(id, date)).state).toBe('success');
        },
        async log(date: string) {
          let text = '';
          for await (const piece of client.logs(id, date, 'make')) text += piece;
          return text;
        },
      };
    }
    const [live, staging] = await Promise.all([open('default'), open('staging')]);
    await Promise.all([live.run(FIRST), live.run(SECOND)]);
    // What release 1 left there, for a namespace that may be neither of these.
    const oldLog = `v1/dags/${id}/2024-01-01!t00%3a00%3a00.000!z/logs/make/0-1-0.log`;
    await openStore(store, '/nowhere').put(oldLog, 'from release 1\n');
    const broken = testProject({ files: { 'dags/b.ts': 'throw new Error("broken");' } });
    await live.client.deploy(broken.dags);
    const copies = async () => Object.keys(await contentsOf(store)).filter((key) => key.includes('/ledgers/'));
    await expect.poll(copies).toHaveLength(2);
    const before = await contentsOf(store);
    delete before[(await copies()).find((key) => key.includes(staging.context.store.ownLocation.split('/').at(-1)))];

    await staging.run(FIRST);
    expect([await live.log(FIRST), await staging.log(FIRST)]).toEqual(['in default\n', 'in staging\n']);
    expect(await readFaults(staging.context)).toEqual([]);
    await staging.client.deploy(project.dags);
    expect(await readFaults(live.context)).toHaveLength(1);

    await staging.client.delete(id);
    expect(await contentsOf(store)).toEqual(before);
    // Only an entry that is older than a second is looked at.
    await expect.poll(async () => (await live.client.pruneStore({ olderThan: '1s' })).spared).toBe(9);
    expect(await staging.client.pruneStore({ olderThan: '1s' })).toMatchObject({ removed: 0, spared: 0, unowned: 1 });
    expect(await contentsOf(store)).toEqual(before);

    await live.client.rerun(id, FIRST, { tasks: ['use'] });
    expect((await live.client.wait(id, FIRST)).tasks.use).toMatchObject({ attempts: 2, output: 100_000 });
  });
});

test("the embedded server's namespace keeps its folder over a restart, and another data folder has another", async () => {
  async function folderOf({ address }) {
    const context = await openContext({ address, store: '/nowhere' });
    await context.close();
    return context.store.ownLocation;
  }
  const other = await testServer();
  const folder = await folderOf(other);
  expect(folder).toMatch(/^\/nowhere\/v2\/[0-9a-f-]{36}$/);
  await other.restart();
  expect(await folderOf(other)).toBe(folder);
  expect(await folderOf(server)).not.toBe(folder);
});
