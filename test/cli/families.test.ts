import { expect, test } from 'vitest';
import { splitDate } from '../../src/cli/family/arguments.js';
import { day, stage } from '../client/stage.js';
import { testServer } from '../support/server.js';
import { inProcess } from './in-process.js';

const server = await testServer();
const { project, client, deploy, days } = await stage(
  server,
  `const tenant = (name, options) =>
    dag({ id: 'ingest.' + name, ...january, tags: ['ingest'], owner: 'data', tasks: [step('load')], ...options });
  export default [
    tenant('acme', { tags: ['ingest', 'eu'] }),
    tenant('bloom', { tasks: [step('load'), step('extra')] }),
    tenant('late', { start: '2024-01-10', owner: 'sales' }),
    dag({ id: 'report', ...january, end: '2024-02-03', tasks: [step('load')] }),
  ];`,
);
const neighbour = await stage(
  server,
  `export default dag({ id: 'ingest.theirs', ...january, tasks: [step('load')] });`,
);
await Promise.all([deploy(), neighbour.deploy(), project.worker()]);
const { cli, json } = inProcess(project);
const idsOf = (list) => list.map(({ dagId }) => dagId.replace('ingest.', ''));
const refusal = async (...args: string[]) => {
  const { code, stderr } = await cli(...args);
  expect(code).toBe(2);
  return stderr;
};

test.each([
  [['ingest.*'], ['acme', 'bloom', 'late', 'theirs']],
  [
    ['report', 'ingest.{acme,late}'],
    ['acme', 'late', 'report'],
  ],
  [
    ['ingest.*', '!*.theirs', '!ingest.acme'],
    ['bloom', 'late'],
  ],
  [['--tag', 'ingest', '--tag', 'eu'], ['acme']],
  [
    ['ingest.*', '--owner', 'data'],
    ['acme', 'bloom'],
  ],
  [['report'], ['report']],
])('dags %j lists %j', async (args, ids) => {
  expect(idsOf(await json('dags', ...args))).toEqual(ids);
});

test.each([
  [['pause', 'injest.*', 'report'], 'matches "injest.*". It has ingest.acme, '],
  [['why', 'injest.*', 'latest'], 'matches "injest.*"'],
  [['why', 'ingest.[ab]*', 'latest'], 'is a glob. Name one of ingest.acme, ingest.bloom.'],
  [['pause', 'report', 'reprot'], 'Did you mean "report"?'],
  [['pause', 'ingest.*', '!ingest.acne'], '"!ingest.acne" leaves out none of'],
  [['runs', '--tag', 'injest'], 'has the tag "injest". Did you mean "ingest"?'],
  [['pause'], 'Give an id, a glob, --tag or --owner.'],
  [['backfill', 'ingest.*', '--from', day(9), '--to', day(2)], 'error: The range is reversed'],
  [['backfill', 'ingest.*', '--from', '2023-01-01', '--to', '2023-01-02'], 'No interval of "ingest.acme"'],
  [['backfill', 'ingest.*', '--from', '2023-01-01', '--to', '2023-01-02'], '. Left out: the dates before the start'],
])('%j is refused, and changes nothing', async (args, message) => {
  expect(await refusal(...args)).toContain(message);
  expect((await client.history()).filter(({ action }) => action !== 'deploy')).toEqual([]);
});

test('a selector that names nothing is not taken for every DAG', async () => {
  for (const selector of [[], {}, { tag: 'eu' }, '']) {
    await expect(client.family(selector).pause()).rejects.toMatchObject({ code: 'bad_input' });
  }
});

test("a backfill reports on each, and passes over a later tenant and another project's DAG", async () => {
  const range = ['--from', day(1), '--to', day(2)];
  expect((await cli('backfill', 'ingest.*', ...range, '--dry-run')).stdout).toMatch(
    /ingest\.bloom +2024-01-01 00:00 +2024-01-02 00:00 +2/,
  );
  expect(await json('backfill', 'ingest.*', ...range, '--wait', '--note', 'first load')).toMatchObject([
    { dagId: 'ingest.acme', result: { state: 'success', total: 2 } },
    { dagId: 'ingest.bloom', result: { state: 'success', total: 2 } },
    { dagId: 'ingest.late', passedOver: 'That lies outside its start and end.' },
    { dagId: 'ingest.theirs', passedOver: `It belongs to the project "${neighbour.project.name}".` },
  ]);
  expect((await client.history({ dagId: 'ingest.bloom' })).at(-1)).toMatchObject({
    action: 'backfill',
    note: 'first load',
  });
  expect(idsOf(await json('runs', '--tag', 'ingest', '--date', day(2)))).toEqual(['acme', 'bloom']);
  const gaps = await json('gaps', '--tag', 'ingest', '--to', day(10));
  expect(gaps.map(({ result }) => result.length)).toEqual([8, 8, 1]);
});

test('each DAG has its own latest, which may come before the range', async () => {
  expect(
    await json('backfill', 'report', 'ingest.late', '--from', '2024-02-01', '--to', 'latest', '--dry-run'),
  ).toMatchObject([
    { dagId: 'ingest.late', passedOver: 'That lies outside its start and end.' },
    { dagId: 'report', result: { total: 3 } },
  ]);
});

test('a rerun or mark that one DAG refuses changes none', async () => {
  const before = await client.history();
  for (const command of [['rerun'], ['mark', '--as', 'failed']]) {
    const message = await refusal(...command, '--tag', 'ingest', day(1), '--task', 'extra');
    expect(message).toMatch(/Nothing was changed, since 1 of 3 DAGs.*\n {2}ingest\.acme: .*"extra"/);
  }
  expect(await client.history()).toEqual(before);
  expect(await client.runs({ dagId: 'ingest.bloom' })).toMatchObject(Array(2).fill({ state: 'success', rerun: 0 }));
});

test('rerun and mark take a date after their DAGs', async () => {
  expect(await json('rerun', 'ingest.acme', 'ingest.late', day(1), '--task', 'load', '--wait')).toMatchObject([
    { dagId: 'ingest.acme', result: [{ state: 'success', rerun: 1 }] },
    { dagId: 'ingest.late', passedOver: 'It has no runs yet.' },
  ]);
  expect(days('ingest.acme').toSorted()).toEqual([day(1), day(1), day(2)]);
  const marked = await json('mark', '--tag', 'ingest', '--from', day(9), '--to', day(11), '--as', 'success');
  expect(marked.map(({ result }) => result.count)).toEqual([3, 3, 2]);
});

test('pause and resume reach each, and one plain id prints what it always has', async () => {
  const paused = async () => idsOf((await client.dags()).filter((dag) => dag.paused));
  expect((await cli('pause', '--owner', 'data')).stdout).toMatch(/ingest\.acme +paused\ningest\.bloom +paused/);
  await expect.poll(paused).toEqual(['acme', 'bloom']);
  expect(await json('resume', 'ingest.acme')).toEqual({ dagId: 'ingest.acme', action: 'resumed' });
  expect(await json('resume', 'ingest.b*')).toEqual([{ dagId: 'ingest.bloom', result: { action: 'resumed' } }]);
  await expect.poll(paused).toEqual([]);
});

test("the warning that no worker polls is about the DAG's project, and not the command's", async () => {
  const range = ['--from', day(20), '--to', day(20)];
  const theirs = `No worker is polling for the project "${neighbour.project.name}"`;
  expect((await cli('trigger', 'ingest.theirs', '--date', day(21))).stderr).toContain(theirs);
  expect((await cli('backfill', 'ingest.theirs', 'report', ...range)).stderr).toContain(theirs);
  expect(await cli('trigger', 'report', '--date', day(21), '--project', 'elsewhere')).toMatchObject({
    code: 0,
    stderr: '',
  });
});

test.each([
  [['a', 'b', 'yesterday'], {}, { ids: ['a', 'b'], date: 'yesterday' }],
  [['a', 'b'], { from: 'x', to: 'y' }, { ids: ['a', 'b'] }],
  [['a', 'b'], { stale: true }, { ids: ['a', 'b'] }],
  [['a', '2024-01-01 02:00'], { stale: true }, { ids: ['a'], date: '2024-01-01 02:00' }],
  [['latest'], { owner: 'data' }, { ids: [], date: 'latest' }],
  [['latest'], {}, { ids: ['latest'] }],
])('%j with %j is %j', (words, flags, split) => {
  expect(splitDate(words, flags)).toEqual(split);
});
