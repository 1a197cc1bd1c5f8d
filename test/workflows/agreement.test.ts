import { describe, test } from 'vitest';
import { packagePath } from '../../src/base/package-path.js';
import { simulate } from '../../src/testing/index.js';
import { mismatches } from '../core/run/conformance-cases.js';
import { testServer } from '../support/server.js';
import { projectOf } from '../worker/runs.js';
import { conformance, random } from './scripted-dags.js';

const scripted = JSON.stringify(packagePath('test/workflows/scripted-dags.ts'));
const project = await projectOf(await testServer(), `export { conforming, random } from ${scripted};`);
await project.worker();

const run = async (dagId) => (await project.begin(dagId)).report();

/** Below both a failure and a skip, the parent that ends first decides how a task is passed over. */
const settled = ({ state, attempts, output, error, items }) => ({
  state: attempts === 0 && (state === 'skipped' || state === 'upstream_failed') ? 'passed over' : state,
  attempts,
  output,
  error,
  items: items?.map(settled),
});
const endingOf = ({ state, tasks }) => ({ state, tasks: Object.entries(tasks).map(([id, one]) => [id, settled(one)]) });

describe.concurrent('on a real server', () => {
  test.for(conformance)('$name ends as in Airflow', async (one, { expect }) => {
    const { state, tasks } = await run(`case${conformance.indexOf(one)}`);
    const states = Object.fromEntries(Object.entries(tasks).map(([id, task]) => [id, task.state]));
    expect(mismatches(one, states)).toEqual([]);
    expect(state).toBe(Object.values(states).includes('failed') ? 'failed' : 'success');
  });

  test.for([...random.keys()])('random DAG %i ends as `simulate` says', async (n, { expect }) => {
    expect(endingOf(await run(`random${n}`))).toEqual(endingOf(await simulate(random[n])));
  });
});
