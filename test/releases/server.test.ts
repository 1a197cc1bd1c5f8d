// Releases on a real server, with workers as plain processes. In each, a run waits at an approval while the DAG changes.
import { beforeAll, describe, expect, test } from 'vitest';
import { findMissingBuild } from '../../src/temporal/builds.js';
import { openContext } from '../../src/temporal/connect.js';
import { cleanUpLater } from '../support/cleanup.js';
import { testServer } from '../support/server.js';
import { DATE, releaseStage, SCENARIOS, sourceOf, UNTIL } from './stage.js';
import { LONG } from '../support/long.js';

let server;
beforeAll(async () => {
  server = await testServer();
});

describe('with no flag', () => {
  let stage, review;
  const ids = Object.keys(SCENARIOS);

  beforeAll(async () => {
    stage = await releaseStage(server, sourceOf(ids, 'old'));
    const old = await stage.project.worker();
    await stage.deploy();
    await Promise.all(ids.map((id) => stage.begin(id)));
    stage.edit(sourceOf(ids, 'new'));
    review = await stage.deploy({ dryRun: true });
    await Promise.all([old.kill('SIGTERM'), stage.project.worker()]);
    await stage.deploy();
    await Promise.all(ids.map((id) => stage.client.approve(id, DATE, 'check')));
  });

  test('a dry run names what changes, and the open runs that could not finish', () => {
    const of = (id) => review.find(({ dagId }) => dagId === id);
    expect(of('renamed_input').changes).toEqual(['changed load (inputs: rows from extract -> count from extract)']);
    expect(of('renamed_task').changes).toEqual([
      'added store',
      'removed load',
      'edges added: extract -> store, check -> store',
      'edges removed: extract -> load, check -> load',
    ]);
    expect(Object.fromEntries(ids.map((id) => [id, of(id).blockedRuns.flatMap(({ tasks }) => tasks)]))).toEqual({
      renamed_input: [{ task: 'load', cause: 'rewired' }],
      renamed_task: [{ task: 'load', cause: 'removed' }],
      removed_task: [{ task: 'load', cause: 'removed' }],
      reshaped: [{ task: 'load', cause: 'reshaped', producer: 'extract' }],
      converted: [],
    });
  });

  test.concurrent.for([
    ['renamed_input', 'wired differently', ['load'], 1],
    ['renamed_task', 'removed or renamed', ['store'], 1],
    ['removed_task', 'removed or renamed', [], 1],
    ['reshaped', 'the output of "extract" breaks its schema', ['extract', 'check', 'load'], 2],
  ])('%s is handed back, and one command moves it on', async ([id, cause, redone, extracts], { expect }) => {
    const { client, ran } = stage;
    // The task is offered again and again, and is running each time that a worker looks at it, so one answer is kept.
    let why;
    await expect
      .poll(async () => (why = await client.why(id, DATE)), UNTIL)
      .toMatchObject({ cause: 'unknown_task', task: 'load' });
    const { message } = why;
    expect(message).toContain(cause);
    expect(message).toContain(`tempodag rerun ${id} ${DATE} --failed`);
    expect(ran(id, 'load')).toEqual([]);

    expect((await client.rerun(id, DATE, { failed: true })).runs).toMatchObject([{ tasks: redone }]);
    if (redone.includes('check')) {
      await expect.poll(() => client.why(id, DATE), UNTIL).toMatchObject({ cause: 'approval' });
      await client.approve(id, DATE, 'check');
    }
    const { state, tasks } = await client.wait(id, DATE);
    expect(state).toBe('success');
    expect((tasks.load ?? tasks.store)?.output).toBe(id === 'removed_task' ? undefined : 6);
    expect(ran(id, 'extract')).toHaveLength(extracts);
  });

  test('a run that the new code fits goes on, and each attempt has the version that ran it', async () => {
    const { client, project } = stage;
    const { state, version, tasks } = await client.wait('converted', DATE);
    const latest = (await client.dag('converted')).version;
    expect(latest).not.toBe(version);
    expect({ state, tasks }).toMatchObject({
      state: 'success',
      tasks: { extract: { version }, load: { version: latest, output: 6 } },
    });
    expect((await client.task('converted', DATE, 'load')).history).toMatchObject([{ version: latest }]);
    expect((await project.cli('status', 'converted', DATE)).stdout).toMatch(new RegExp(`load .*${latest}`));
  });

  test('a new id with catchup is told how many dates would run again', async () => {
    stage.edit(sourceOf(['converted'], 'new').replace("id: 'converted'", "catchup: true, id: 'moved'"));
    const { stdout } = await stage.project.cli('deploy', '--dry-run');
    expect(stdout).toMatch(/moved: would be created, 31 runs would start\n.*deploy with --paused/);
  });
});

test("a dry run's command moves a run that has yet to reach the task that changed", LONG, async () => {
  const ids = ['renamed_input', 'reshaped'];
  const source = (which) => sourceOf(ids, which).replace(/dag\(\{ id: '/g, '$&early_');
  const { project, client, deploy, edit, begin, ran } = await releaseStage(server, source('old'));
  const old = await project.worker();
  await deploy();
  await Promise.all(ids.map((id) => begin(`early_${id}`)));
  edit(source('new'));
  expect((await project.cli('deploy', '--dry-run')).stdout).toContain('output of extract, so add --task extract');
  await Promise.all([old.kill('SIGTERM'), project.worker()]);
  await deploy();

  expect((await project.cli('rerun', 'early_renamed_input', DATE, '--failed')).stdout).toContain('only moves');
  await client.rerun('early_reshaped', DATE, { failed: true, tasks: ['extract'] });
  for (const [position, id] of ids.map((id) => `early_${id}`).entries()) {
    await expect.poll(() => ran(id, 'extract'), UNTIL).toHaveLength(position + 1);
    await expect.poll(() => client.why(id, DATE), UNTIL).toMatchObject({ cause: 'approval' });
    await client.approve(id, DATE, 'check');
    expect(await client.wait(id, DATE)).toMatchObject({ state: 'success', tasks: { load: { output: 6 } } });
  }
});

test('a run never uses code older than its deploy, until a rollback makes that code the latest', async () => {
  const source = (word) =>
    `export default dag({ id: 'rolled', ...january, tasks: [step('say', {}, () => '${word}')] });`;
  const { project, client, deploy, edit, ran } = await releaseStage(server, source('old'));
  await project.worker();
  const [old] = await deploy();
  const next = await releaseStage(server, source('new'));
  await client.deploy(next.project.dags);
  await client.trigger('rolled', { date: DATE });
  await expect.poll(async () => (await client.why('rolled', DATE)).message, UNTIL).toContain('which is older');
  expect(ran('rolled')).toEqual([]);

  edit(source('old'));
  await deploy();
  expect((await client.wait('rolled', DATE)).tasks.say).toMatchObject({ output: 'old', version: old.version });
});

test("the manual's release with --build restarts no task, and each run finishes on its own code", async () => {
  const source = (
    build,
    last,
  ) => `const slow = step('slow', {}, ({ signal }) => gate('go', signal).then(() => '${build}'));
    export default dag({ id: 'pinned', ...january, tasks: [step('${last}', { after: [slow] }, () => '${build}')] });`;
  const v1 = await releaseStage(server, source('v1', 'load'));
  const { name, store } = v1.project;
  const v2 = await releaseStage(server, source('v2', 'store'), {
    name,
    env: { TEMPODAG_STORE: store, TEMPODAG_BUILD: ' v2\n' },
  });
  const { client } = v1;
  const old = await v1.project.worker(['--build', 'v1', '--drain', '6h']);
  await v1.project.json('deploy', '--build', 'v1', '--by', 'ada', '--note', 'First');
  await client.trigger('pinned', { date: DATE });
  await expect.poll(() => v1.ran('pinned'), UNTIL).toHaveLength(1);

  await v2.project.worker(['--drain', '6h']);
  expect((await v2.project.json('deploy', '--dry-run')).dags).toMatchObject([{ blockedRuns: [] }]);
  await v2.project.json('deploy');
  v2.project.open('go');
  await client.trigger('pinned', { date: '2024-01-02' });
  expect(await client.wait('pinned', '2024-01-02')).toMatchObject({ build: 'v2', tasks: { store: { output: 'v2' } } });
  expect(await v2.project.json('deploys')).toMatchObject([
    { by: 'ada', note: 'First', build: 'v1', dags: ['pinned'], openRuns: 1, current: false },
    { build: 'v2', openRuns: 0, current: true },
  ]);

  v1.project.open('go');
  expect(await client.wait('pinned', DATE)).toMatchObject({ build: 'v1', tasks: { load: { output: 'v1' } } });
  await expect.poll(async () => (await client.deploys())[0].openRuns, UNTIL).toBe(0);
  expect((await v2.project.cli('deploys')).stdout).toMatch(/v1 .* can go/);
  expect(await old.kill('SIGTERM')).toBe(0);
  expect(v1.ran('pinned').map(({ task }) => task)).toEqual(['slow', 'load']);

  await client.rerun('pinned', DATE);
  expect(await client.wait('pinned', DATE)).toMatchObject({ build: 'v2', tasks: { store: { output: 'v2' } } });

  // The same version under a build that has no worker.
  expect(await v2.deploy({ build: 'v3' })).toMatchObject([{ action: 'updated', changes: ['build: v2 -> v3'] }]);
  const { runId } = await client.trigger('pinned', { date: '2024-01-03' });
  await expect.poll(async () => (await client.why('pinned', '2024-01-03')).message, UNTIL).toContain('--build v3');
  const context = await openContext(v1.project.clientOptions);
  cleanUpLater(() => context.close());
  const run = await context.temporal.workflow.getHandle(runId).describe();
  expect(await findMissingBuild(context.temporal, name, run)).toBeUndefined();
  expect(await findMissingBuild(context.temporal, name, run, Date.now() + 600_000)).toBe('v3');
  run.raw.pendingActivities[0].activityOptions.taskQueue.name = `${name}/default@v2`;
  expect(await findMissingBuild(context.temporal, name, run, Date.now() + 600_000)).toBeUndefined();
});
