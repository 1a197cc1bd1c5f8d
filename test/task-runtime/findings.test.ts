import { expect, test, vi } from 'vitest';
import { dag, each, secret, task } from '../../src/index.js';
import { simulate } from '../../src/testing/index.js';
import { perform } from './perform.js';

async function ran(tasks) {
  const alerts = [];
  const run = await simulate(dag({ id: 'd', tasks, onWarning() {} }), { onAlert: (alert) => alerts.push(alert) });
  return { ...run, alerts };
}

test("a warning blocks nothing, and a pass alerts once with all of its tasks'", async () => {
  const first = task({ id: 'first', run: ({ warn }) => warn('few rows') });
  const run = await ran([task({ id: 'second', after: [first], run: ({ warn }) => warn('late') })]);
  expect(run).toMatchObject({ state: 'success', warnings: ['few rows', 'late'] });
  expect(run.tasks.second.warnings).toEqual(['late']);
  expect(run.alerts).toMatchObject([{ event: 'warning', text: expect.stringContaining('few rows (and 1 more)') }]);
});

test("only the latest attempt's findings count", async () => {
  const run = ({ attempt, metric, warn }) => {
    metric('rows', attempt);
    if (attempt > 1) return;
    warn('odd');
    throw new Error('again');
  };
  const { tasks, alerts, warnings } = await ran([task({ id: 't', retries: 1, run })]);
  expect([tasks.t.metrics, tasks.t.warnings, warnings, alerts]).toEqual([{ rows: 2 }, undefined, undefined, []]);
});

test("a mapped task sums its items' metrics, and keeps a bounded number of their warnings", async () => {
  const run = ({ inputs, metric, warn }) => (metric('rows', inputs.n), warn(`item ${inputs.n} ${'x'.repeat(900)}`));
  const { tasks } = await ran([task({ id: 't', inputs: { n: each([...Array(150).keys()]) }, batch: 50, run })]);
  expect(tasks.t.metrics).toEqual({ rows: (149 * 150) / 2 });
  expect(tasks.t.warnings).toHaveLength(20);
  expect([0, 149].map((index) => tasks.t.items[index].warnings[0].length)).toEqual([500, 80]);
});

test.each([
  ['rows', NaN, /must be a finite number/],
  ['rows', '12', /must be a finite number/],
  ['', 1, /name is up to 60/],
])('metric(%j, %j) fails the task', async (name, value, error) => {
  expect((await ran([task({ id: 't', run: ({ metric }) => metric(name, value) })])).tasks.t.error).toMatch(error);
});

test('a secret in a warning is masked', async () => {
  vi.stubEnv('FINDINGS_TOKEN', 'Quiet-Harbor-4821');
  const inputs = { token: secret('FINDINGS_TOKEN') };
  const { warnings } = await ran([task({ id: 't', inputs, run: ({ inputs, warn }) => warn(`bad ${inputs.token}`) })]);
  expect(warnings).toEqual(['bad ***']);
});

test('unchanged() does not count once an earlier attempt may have written something', async () => {
  const same = task({ id: 't', run: ({ unchanged }) => unchanged() });
  expect((await perform(same)).findings).toEqual({ unchanged: true });
  expect((await perform(same, { instances: [{ attempt: 2, firstJob: 1 }] })).findings).toBeUndefined();
});
