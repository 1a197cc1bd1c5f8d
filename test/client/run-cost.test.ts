import { expect, test } from 'vitest';
import { readCopy } from '../../src/temporal/ledger-copy.js';
import { testServer } from '../support/server.js';
import { temporalOf } from '../support/temporal.js';
import { stage } from './stage.js';

const { project, states, deploy } = await stage(
  await testServer(),
  `export default dag({ id: 'due', schedule: '@yearly', start: '2020-01-01', tasks: [step('a')] });`,
);
await project.worker();
await deploy();
const temporal = await temporalOf(project);

test('a scheduled run takes one start and one report, and its outcome reaches the copy of the ledger', async () => {
  await expect.poll(() => states('due')).toEqual(['success']);
  const copied = async () => (await readCopy(temporal.client, 'due'))?.ledger.intervals.runs;
  await expect.poll(copied).toMatchObject([{ outcome: 'success' }]);
  const events = (await temporal.histories('due/keeper')).flat();
  const activities = events.flatMap((event) => event.activityTaskScheduledEventAttributes?.activityType.name ?? []);
  const signals = events.flatMap((event) => event.workflowExecutionSignaledEventAttributes?.signalName ?? []);
  expect(activities.filter((name) => name.startsWith('startPasses'))).toHaveLength(1);
  expect(signals.filter((name) => name === 'progress')).toHaveLength(1);
  expect(events.some((event) => event.markerRecordedEventAttributes)).toBe(true);
});
