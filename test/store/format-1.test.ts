import { renameSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readLogs } from '../../src/client/read/logs.js';
import { pruneStore } from '../../src/client/operate/prune-store.js';
import { loadDags } from '../../src/define/load/load.js';
import { taskQueue, WORKFLOW_TYPES } from '../../src/protocol/names.js';
import { FORMAT, RELEASE_MEMO, toInput } from '../../src/protocol/release.js';
import { MEMO_KEY } from '../../src/protocol/run.js';
import { removeDag } from '../../src/store/remove.js';
import { writeFiles } from '../support/folder.js';
import { testServer } from '../support/server.js';
import { projectOf } from '../worker/runs.js';

const project = await projectOf(
  await testServer(),
  `export default dag({ id: 'etl', tasks: [task({ id: 'load', run: ({ log }) => log('today') })] });`,
);
const { context } = project;
const [{ plan }] = (await loadDags(project.dags)).dags;
await project.worker();

const workflowId = 'etl/1970-01-01T00:00:00.000Z';
const LOGS = 'v1/dags/etl/1970-01-01!t00%3a00%3a00.000!z/logs/load';
const EXPIRED = 'v1/dags/etl/1969-12-31!t00%3a00%3a00.000!z/logs/load/0-1-0.log';
writeFiles(project.store, {
  [`${LOGS}/0-1-0.log`]: 'release 1\n',
  [`${LOGS}/1-2-0.log`]: "another namespace's rerun\n",
  [EXPIRED]: 'expired\n',
});
utimesSync(join(project.store, EXPIRED), 1, 1);

function startOf(format: number, rerun: number, orders = []) {
  const run = { dagId: 'etl', logicalDate: 0, interval: { start: 0, end: 1 }, timezone: 'UTC', kind: 'manual', rerun };
  return { format, project: project.name, plan: { ...plan, format }, run, tracked: [], orders, standalone: true };
}

function execute(rerun: number, args: unknown[], moreMemo = {}) {
  const memo = { [MEMO_KEY]: { pass: rerun, rerun, version: plan.version }, ...moreMemo };
  const options = { workflowId, taskQueue: taskQueue(project.name), args, memo };
  return context.temporal.workflow.execute(WORKFLOW_TYPES.run, options);
}

async function logOf(attempt: number) {
  let text = '';
  for await (const piece of readLogs(context, workflowId, 'load', { attempt })) text += piece;
  return text;
}

test('a log that began under release 1 goes on, and a later rerun has only its own', async () => {
  const record = await execute(0, [startOf(1, 0)]);
  expect(await logOf(1)).toBe('release 1\ntoday\n');

  const selection = { tasks: [], failed: false, descendants: true, ancestors: false };
  const orders = [{ seq: 1, type: 'rerun', rerun: 1, selection }];
  await execute(1, toInput(startOf(FORMAT, 1, orders), record), RELEASE_MEMO);
  expect([await logOf(1), await logOf(2)]).toEqual(['release 1\ntoday\n', 'today\n']);
});

test("what release 1 wrote is pruned and deleted once it has been moved into the namespace's folder", async () => {
  const prune = () => pruneStore(context, { olderThan: '1 day' });
  expect(await prune()).toMatchObject({ removed: 0, unowned: 3 });
  renameSync(join(project.store, 'v1'), join(context.store.ownLocation, 'v1'));
  expect(await prune()).toMatchObject({ removed: 1, bytes: 'expired\n'.length, unowned: 0 });
  expect(await logOf(1)).toBe('release 1\ntoday\n');
  expect(await removeDag(context.store, 'etl')).toBe(4);
});
