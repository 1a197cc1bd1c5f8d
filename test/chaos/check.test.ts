import { expect, test } from 'vitest';
import { check } from '../../bench/chaos/check.js';
import type { Evidence } from '../../bench/chaos/evidence.js';
import { dealFaults, outlastsHeartbeat } from '../../bench/chaos/faults.js';
import { expectedOver } from '../../bench/chaos/scenario.js';

const run = (dagId, day = 1) => `${dagId}/2000-01-0${day}T00:00:00.000Z`;
const ORDERS = run('orders');

/** Two days on which all goes well, one task after another. */
function faultless(): Evidence {
  const expected = expectedOver(2);
  const evidence = { expected, executions: [], histories: [], ledger: [], held: { slots: [], places: [] } };
  const audits = [1, 2].map((day) => ({ runId: run('audit', day), task: 'count', consumed: [run('orders', day)] }));
  [...expected.instances, ...audits].forEach(({ runId, task, index, consumed = [] }, position) => {
    const [id, at] = [`execution ${position}`, 100 * position];
    if (evidence.histories.at(-1)?.runId !== runId) {
      evidence.histories.push({ runId, status: 'COMPLETED', startedAt: at, activities: [] });
      evidence.ledger.push({ runId, state: 'success', rerun: 0 });
    }
    const results = [{ index, attempt: 1, state: 'success', execution: id }];
    evidence.histories.at(-1).activities.push({ task, scheduledAt: at, closedAt: at + 30, results });
    evidence.executions.push({ id, runId, task, index, attempt: 1, consumed, startedAt: at + 10, endedAt: at + 20 });
  });
  return evidence;
}

const execution = ({ executions }, name, index?) => executions.find((one) => one.task === name && one.index === index);
const activity = ({ histories }, name) => histories.flatMap((one) => one.activities).find(({ task }) => task === name);
const again = (evidence, startedAt, more = {}) => {
  const first = execution(evidence, 'total');
  evidence.executions.push({ ...first, id: 'again', startedAt: first.startedAt + startedAt, ...more });
};
function failFirst({ histories, ledger }, losses) {
  const lost = { task: 'landed', scheduledAt: -2, closedAt: -1, results: [], lost: {} };
  histories.unshift({ runId: ORDERS, status: 'FAILED', startedAt: -2, activities: Array(losses).fill(lost) });
  ledger[0].rerun = 1;
}
function retry(evidence, failedAttempt) {
  const { scheduledAt } = activity(evidence, 'total');
  const results = [{ attempt: failedAttempt, state: 'failed', execution: 'again' }];
  evidence.histories[0].activities.push({ task: 'total', scheduledAt, closedAt: scheduledAt + 5, results });
  execution(evidence, 'total').attempt = 2;
  again(evidence, -8, { attempt: failedAttempt });
}

test.each([
  ['no fault', () => {}],
  ['an attempt repeated before any result', (evidence) => again(evidence, -5, { endedAt: undefined })],
  ['a retry', (evidence) => retry(evidence, 1)],
  ['a rerun after three lost processes', (evidence) => failFirst(evidence, 3)],
])('the checker accepts %s', (_, change) => {
  const evidence = faultless();
  change(evidence);
  expect(check(evidence)).toEqual([]);
});

test.each([
  ['outcome', 'never started', ({ histories }) => histories.shift()],
  ['outcome', 'as: RUNNING', ({ histories }) => (histories[0].status = 'RUNNING')],
  ['outcome', 'COMPLETED, COMPLETED', ({ histories }) => histories.push({ ...histories[0], activities: [] })],
  ['outcome', 'no task lost its process 3 times', (evidence) => failFirst(evidence, 2)],
  ['outcome', 'as: missing', ({ ledger }) => ledger.shift()],
  ['outcome', 'as: failed', ({ ledger }) => (ledger[0].state = 'failed')],
  ['outcome', 'Nobody asked for', ({ ledger }) => ledger.push({ ...ledger[0], runId: run('orders', 3) })],
  ['outcome', 'total has no result', (evidence) => (activity(evidence, 'total').results = [])],
  ['outcome', 'no finished execution', (evidence) => delete execution(evidence, 'total').endedAt],
  [
    'order',
    `store[1] started before ${ORDERS} price[1]`,
    (evidence) => (execution(evidence, 'price', 1).endedAt += 300),
  ],
  ['order', `total started before ${ORDERS} store[2]`, (evidence) => again(evidence, -85)],
  ['order', `draw started before ${run('events')} load`, (evidence) => (activity(evidence, 'load').closedAt += 100)],
  ['repeat', 'total started again 1 ms after', (evidence) => again(evidence, 21)],
  ['repeat', 'total started again 5 ms after', (evidence) => retry(evidence, 2)],
  [
    'repeat',
    'a second result',
    (evidence) => activity(evidence, 'total').results.push({ attempt: 1, state: 'success', execution: 'again' }),
  ],
  ['asset', 'consumed 0 times', ({ executions }) => (executions.at(-1).consumed = [])],
  ['asset', 'consumed 2 times', ({ executions }) => executions.at(-1).consumed.push(ORDERS)],
  ['slot', 'still has a claim', ({ held }) => held.slots.push(`${ORDERS} price[0]`)],
  [
    'slot',
    "5 tasks were in the pool's 4 slots",
    (evidence) =>
      evidence.histories[0].activities.push(...Array(4).fill({ ...activity(evidence, 'price'), results: [] })),
  ],
  ['place', 'still holds a place', ({ held }) => held.places.push(ORDERS)],
  ['place', '2 runs of audit', ({ histories }) => (histories.at(-1).startedAt = histories.at(-2).startedAt)],
])('the checker reports the %s violation "%s"', (kind, text, change) => {
  const evidence = faultless();
  change(evidence);
  expect(check(evidence)).toContainEqual({ kind, message: expect.stringContaining(text) });
});

test('a seed decides the faults, which come in every kind and some past the heartbeat timeout', () => {
  const faults = dealFaults(1, 56);
  expect(dealFaults(1, 56)).toEqual(faults);
  expect(dealFaults(2, 56)).not.toEqual(faults);
  const kindsOf = (some) => new Set(some.map(({ action, target }) => `${action} ${target}`));
  expect(kindsOf(faults.slice(0, 8)).size).toBe(8);
  expect(kindsOf(faults.filter(outlastsHeartbeat))).toContain('freeze machine');
});
