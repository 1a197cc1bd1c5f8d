import { DeterminismViolationError } from '@temporalio/workflow';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { expect, test } from 'vitest';
import { frozenReleases } from '../../scripts/releases.js';
import { packagePath } from '../../src/base/package-path.js';
import { WORKFLOW_TYPES } from '../../src/protocol/names.js';
import { FORMAT } from '../../src/protocol/release.js';
import { memoryStore } from '../../src/store/memory-store.js';
import { dataConverter } from '../../src/temporal/codec.js';
import { anonymize, editText, readHistories, readPayloads, tracesIn } from './histories.js';

Runtime.install({
  logger: new DefaultLogger('ERROR', () => {}),
  telemetryOptions: { logging: { filter: 'off', forward: {} } },
});

const recorded = readHistories();
const startOf = ({ events }) => events[0].workflowExecutionStartedEventAttributes;
const latest = (name) => recorded.findLast(({ file }) => file.endsWith(`${name}.json`));

/** The error of each history that the built workflows do not follow, by file. */
async function replay(histories) {
  const store = memoryStore();
  for (const [key, data] of readPayloads()) await store.put(key, data);
  const workflowBundle = { codePath: packagePath('dist', 'workflow-bundle.js') };
  const options = { workflowBundle, dataConverter: dataConverter(store) };
  const given = histories.map(({ history }) => ({ history, workflowId: startOf(history).workflowId }));
  const errors = [];
  for await (const { error } of Worker.runReplayHistories(options, given)) errors.push(error);
  expect(errors).toHaveLength(histories.length);
  return Object.fromEntries(errors.flatMap((error, n) => (error ? [[histories[n].file, error]] : [])));
}

test('every recorded history replays, so an upgrade strands nothing in flight', async () => {
  expect(await replay(recorded)).toEqual({});
});

/** Histories are recorded as a release is frozen. */
const FIRST_RELEASE = { [WORKFLOW_TYPES.history]: 2 };

test('every workflow type of a frozen release has a history', async () => {
  const types = [...new Set(recorded.map(({ history }) => startOf(history).workflowType.name))].sort();
  const all = Object.values(WORKFLOW_TYPES).sort();
  expect(types).toEqual(all.filter((type) => (FIRST_RELEASE[type] ?? 1) < FORMAT));
  expect(all).toEqual(Object.keys(await import('../../workflows/index.js')).sort());
});

test('a history that the workflows would not have made fails to replay', async () => {
  const renamed = (name, from) => {
    const { file, history } = latest(name);
    return { file, history: editText(history, (key, text) => (key === 'name' && text === from ? 'other' : text)) };
  };
  const altered = [renamed('run-succeeded', 'publish'), renamed('keeper-backfilling', 'startPasses')];
  expect(Object.values(await replay(altered))).toEqual(altered.map(() => expect.any(DeterminismViolationError)));
});

test('no history tells of the machine that recorded it', () => {
  expect(recorded.flatMap(({ history }) => tracesIn(history))).toEqual([]);

  const data = btoa(JSON.stringify({ stack: 'Error\n    at run (/home/ana/etl.ts:1:1)' }));
  const raw = { identity: '12@laptop', result: { metadata: { encoding: btoa('json/plain') }, data } };
  expect([tracesIn(raw).length, tracesIn(anonymize(raw)).length]).toEqual([2, 0]);
});

test('every earlier release is frozen, and has histories', () => {
  const earlier = Array.from({ length: FORMAT - 1 }, (_, position) => position + 1);
  expect([...frozenReleases().keys()]).toEqual(earlier);
  for (const release of earlier) expect(recorded.some(({ file }) => file.startsWith(`r${release}/`))).toBe(true);
});
