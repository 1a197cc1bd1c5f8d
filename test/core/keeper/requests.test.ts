import { describe, expect, test } from 'vitest';
import { explainWait } from '../../../src/core/keeper/explain.js';
import { dateEntryOn } from '../../../src/core/keeper/timeline.js';
import { apply } from '../../../src/core/keeper/keeper.js';
import { LIMITS } from '../../../src/base/limits.js';
import { at, days, hold, HOUR, marking, WHOLE, World } from './world.js';

const daily = { schedule: '@daily', start: '2024-01-01', end: '2024-01-31' };
const NOW = '2024-03-01';
const past = { dependsOnPast: true };
const date = (day) => `2024-01-0${day}`;

describe('backfill', () => {
  test.each([
    { reprocess: 'none', expected: [3] },
    { reprocess: 'failed', expected: [2, 3] },
    { reprocess: 'all', expected: [1, 2, 3] },
  ])('reprocess $reprocess', ({ reprocess, expected }) => {
    const world = new World(NOW, daily);
    world.trigger(date(1));
    world.auto = () => 'failed';
    world.trigger(date(2));
    const id = world.backfill(days(date(1), date(3)), { reprocess });
    expect(world.days.slice(2)).toEqual(expected.map(date));
    expect(world.ledger.backfills).toMatchObject([{ total: expected.length, kept: 3 - expected.length }]);
    expect(world.runs.map(({ kind, backfillId }) => backfillId ?? kind)).toEqual(['manual', 'manual', id]);
  });

  test('does not make a whole run of a queued rerun or mark of one task, unless told to reprocess it', () => {
    const world = new World(NOW, { ...daily, maxActiveRuns: 1 });
    world.backfill(days(date(1), date(2)));
    world.auto = () => undefined;
    world.trigger(date(9));
    world.tell({ type: 'rerun', dates: [days(date(1))], selection: { ...WHOLE, tasks: ['t'] } });
    world.tell({ type: 'mark', dates: [days(date(2))], tasks: ['t'], mark: marking('success') });
    world.backfill(days(date(1), date(3)));
    world.auto = () => 'success';
    world.report(date(9), { outcome: 'success' });
    expect(world.passes.slice(3).map(({ keep }) => keep)).toEqual([true, true, false]);
  });

  test('cancelled, it leaves a run that a trigger joined after it began', () => {
    const world = new World(NOW, daily, hold);
    const id = world.backfill(days(date(1), date(2)));
    world.trigger(date(2));
    world.tell({ type: 'cancel_backfill', backfillId: id });
    expect(world.runs.map(({ state }) => state)).toEqual(['cancelled', 'running']);
  });

  test('cancelled, it leaves the reruns that were asked of its dates, whether queued or going', () => {
    const world = new World(NOW, { ...daily, maxActiveRuns: 2 });
    world.backfill(days(date(1), date(6)));
    world.auto = () => undefined;
    const id = world.backfill(days(date(1), date(6)), { reprocess: 'all' });
    for (const day of [1, 5, 6]) world.tell({ type: 'rerun', dates: [days(date(day))], selection: WHOLE });
    world.report(date(2), { outcome: 'success' });
    world.tell({ type: 'cancel_backfill', backfillId: id });
    expect(world.active).toEqual([date(1), date(5)]);
    world.report(date(5), { outcome: 'success' });
    expect(world.active).toEqual([date(1), date(6)]);
    expect(world.commands('cancel')).toEqual([]);
  });

  test('keeps to its own limit when a rerun or mark takes in dates that it has yet to run', () => {
    const world = new World(NOW, daily, hold);
    const backfillId = world.backfill(days(date(1), date(5)), { maxActive: 1 });
    const dates = [days(date(2), date(5))];
    world.tell({ type: 'rerun', dates, selection: WHOLE });
    world.tell({ type: 'mark', dates, tasks: ['t'], mark: marking('success') });
    expect(world.active).toEqual([date(1)]);
    world.report(date(1), { outcome: 'success' });
    expect(world.passes[1].orders).toMatchObject([{ type: 'mark' }]);
    world.tell({ type: 'cancel_backfill', backfillId });
    expect(world.runs.map(({ state }) => state)).toEqual(['success', 'cancelled']);
  });

  test('a run that two of them share is stopped when both are cancelled', () => {
    const world = new World(NOW, daily, hold);
    const states = [world.backfill(days(date(1))), world.backfill(days(date(1)))].map((backfillId) => {
      world.tell({ type: 'cancel_backfill', backfillId });
      return world.runs[0].state;
    });
    expect(states).toEqual(['running', 'cancelled']);
  });

  test('cancelled, it leaves the runs that the schedule has come to owe since they began', () => {
    const world = new World('2024-01-01T12:00', { ...daily, catchup: true }, hold);
    world.setPaused(true);
    world.jump('2024-01-05T12:00');
    const id = world.backfill(days(date(1), date(4)), { maxActive: 2 });
    world.setPaused(false);
    world.tell({ type: 'cancel_backfill', backfillId: id });
    expect(world.active).toEqual([1, 2, 3, 4].map(date));
  });

  test('leaves the kind of a scheduled run in its range', () => {
    const world = new World('2024-01-04T12:00', daily);
    world.backfill(days(date(1), date(3)), { reprocess: 'all' });
    expect(world.runs.map(({ kind, rerun }) => `${kind} ${rerun}`)).toEqual([
      'backfill 0',
      'backfill 0',
      'scheduled 1',
    ]);
  });

  test('keeps to its own limit, in reverse', () => {
    const world = new World(NOW, daily, hold);
    world.backfill(days(date(1), date(5)), { reverse: true, maxActive: 2 });
    expect(world.active).toEqual([date(5), date(4)]);
    world.report(date(4), { outcome: 'success' });
    expect(world.active).toEqual([date(5), date(3)]);
  });

  test('gives way to a scheduled run, and goes on during a pause', () => {
    const world = new World('2024-01-10T23:00', { ...daily, maxActiveRuns: 1 });
    world.auto = () => undefined;
    world.backfill(days(date(1), date(3)));
    world.until('2024-01-11T05:00');
    world.report(date(1), { outcome: 'success' });
    expect(world.active).toEqual(['2024-01-10']);
    world.setPaused(true);
    world.report('2024-01-10', { outcome: 'success' });
    expect(world.active).toEqual([date(2)]);
  });

  test('cancelled, it stops its own runs and leaves those that others asked for', () => {
    const world = new World(NOW, { ...daily, maxActiveRuns: 2 }, hold);
    world.trigger(date(1));
    const id = world.backfill(days(date(1), date(5)));
    world.trigger(date(5));
    world.tell({ type: 'cancel_backfill', backfillId: id });
    expect(world.runs.map(({ state }) => state)).toEqual(['running', 'cancelled', 'running']);
    expect(world.ledger.backfills).toMatchObject([{ ended: { cancelled: 5 }, leftToOthers: 2, endedAt: world.now }]);
  });

  test.each([
    { options: { end: undefined }, dates: days(date(1), NOW), message: 'has not finished' },
    { options: past, more: { reverse: true }, dates: days(date(1)), message: 'dependsOnPast' },
    { options: {}, dates: days('2023-01-01'), message: 'from 2024-01-01 to 2024-01-31' },
    { options: { schedule: '* * * * *', start: '2020-01-01' }, dates: days('2020-01-01', date(1)), message: 'at most' },
  ])('refuses with "$message", and changes nothing', ({ options, dates, more, message }) => {
    const world = new World(NOW, { ...daily, ...options });
    const before = structuredClone(world.ledger);
    expect(() => world.backfill(dates, more)).toThrow(message);
    expect(world.ledger).toEqual(before);
  });
});

describe('trigger, rerun, mark and cancel', () => {
  const failedOnly = { ...WHOLE, failed: true };

  test('asking for a run that is going joins it', () => {
    const world = new World(NOW, daily, hold);
    world.trigger(date(1));
    world.trigger(date(1));
    world.backfill(days(date(1)), { reprocess: 'all' });
    world.report(date(1), { outcome: 'success' });
    expect(world.days).toEqual([date(1)]);
    expect(world.ledger.backfills[0].ended.success).toBe(1);
  });

  test('triggers in the same millisecond get dates of their own', () => {
    const world = new World(NOW, {});
    expect([world.trigger(), world.trigger()]).toEqual([at(NOW), at(NOW) + 1]);
  });

  test('a date older than all the runs that a DAG with no schedule keeps is refused, not lost', () => {
    const world = new World(NOW, {});
    world.trigger(date(1));
    const [{ run }] = world.ledger.instants;
    for (let from = at(date(2)); world.ledger.instants.length < LIMITS.unscheduledRunsInLedger; from += HOUR) {
      world.ledger.instants.push({ from, to: from + 1, interval: { start: from, end: from }, run });
    }
    world.trigger('2025-01-01');
    expect(world.ledger.instants).toHaveLength(LIMITS.unscheduledRunsInLedger);
    expect(() => world.trigger(date(1))).toThrow('Give a date from 2024-01-02 00:00 on');
  });

  test('reruns wait their turn, oldest first', () => {
    const world = new World(NOW, { ...daily, maxActiveRuns: 1 });
    world.backfill(days(date(1), date(4)));
    world.auto = () => undefined;
    for (const day of [4, 3, 1]) world.tell({ type: 'rerun', dates: [days(date(day))], selection: failedOnly });
    world.auto = () => 'success';
    world.report(date(4), { outcome: 'success' });
    expect(world.days.slice(4)).toEqual([4, 1, 3].map(date));
    expect(world.passes.at(-1)).toMatchObject({ keep: true, orders: [{ rerun: 1, selection: failedOnly }] });
  });

  test.each([
    { applied: 1, rerun: 1, passes: 1 },
    { applied: 0, rerun: 0, passes: 2 },
  ])('a rerun that races with the end of its run is done once (applied: $applied)', ({ passes, ...progress }) => {
    const world = new World(NOW, daily, hold);
    world.trigger(date(1));
    world.tell({ type: 'rerun', dates: [days(date(1))], selection: failedOnly });
    expect(world.commands('send_orders')).toMatchObject([{ orders: [{ seq: 1, rerun: 1 }] }]);
    world.report(date(1), { outcome: 'failed', ...progress });
    expect(world.passes).toHaveLength(passes);
    expect(world.runs).toMatchObject([{ rerun: 1 }]);
  });

  test('marked history is not caught up, and a marked run that is going is stopped', () => {
    const world = new World(NOW, { ...daily, catchup: true, end: date(4), maxActiveRuns: 1 }, hold);
    world.tell({ type: 'mark', dates: [days(date(1), date(3))], tasks: [], mark: marking('success') });
    expect(world.days).toEqual([date(1), date(4)]);
    expect(world.runs.map(({ state, marked }) => marked?.by ?? state)).toEqual(['ops', 'ops', 'ops', 'running']);
  });

  test('a queued run that is cancelled is not started by the schedule', () => {
    const world = new World(NOW, { ...daily, catchup: true, end: date(2), maxActiveRuns: 1 }, hold);
    world.tell({ type: 'cancel', date: at(date(2)) });
    world.report(date(1), { outcome: 'success' });
    expect(world.runs.map(({ state }) => state)).toEqual(['success', 'cancelled']);
    expect(() => world.tell({ type: 'cancel', date: at(date(1)) })).toThrow('already ended');
  });
});

test('a date that a cancelled backfill never began is explained by it', () => {
  const world = new World(NOW, daily, hold);
  const backfillId = world.backfill(days(date(1), date(3)), { maxActive: 1 });
  world.tell({ type: 'cancel_backfill', backfillId });
  const why = (day) => explainWait(world.ledger, dateEntryOn(world.ledger, at(date(day))), false, world.now).message;
  expect(why(3)).toContain(`backfill ${backfillId} was cancelled`);
  expect(why(4)).toContain('catchup is off');
});

test('each way in which a date can wait has its explanation', () => {
  const world = new World('2024-01-04T01:00', { ...daily, delay: '2h', maxActiveRuns: 1 }, hold);
  const cause = (day) =>
    explainWait(world.ledger, dateEntryOn(world.ledger, at(date(day))), world.paused, world.now).cause;
  expect([2, 3, 4].map(cause)).toEqual(['not_scheduled', 'delay', 'not_over']);
  world.trigger(date(1));
  world.until('2024-01-04T03:00');
  expect(cause(3)).toBe('max_active_runs');
  world.setPaused(true);
  expect(cause(3)).toBe('paused');
});

test('a rerun that follows the cancel of a pass that has yet to start gets a pass of its own', () => {
  const world = new World(NOW, daily);
  world.trigger(date(1));
  world.auto = () => undefined;
  const rerun = { type: 'rerun', dates: [days(date(1))], selection: WHOLE };
  world.tell(rerun);
  // As when its start was answered with `busy`.
  world.ledger.active[0].phase = 'due';
  world.open.clear();
  world.ledger.active[0].checkAt = world.now;
  apply(world.ledger, { type: 'cancel', date: at(date(1)) }, world.now);
  world.tell(rerun);
  expect(world.passes.slice(2)).toMatchObject([
    { cancelled: true, orders: [{ seq: 1 }] },
    { cancelled: undefined, orders: [{ seq: 2 }] },
  ]);
});
