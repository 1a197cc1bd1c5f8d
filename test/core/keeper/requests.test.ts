import { describe, expect, test } from 'vitest';
import { shortfall } from '../../../src/core/keeper/coverage.js';
import { describeMissing, explainWait } from '../../../src/core/keeper/explain.js';
import { asset, onAssets } from '../../../src/index.js';
import { dateEntryOn } from '../../../src/core/keeper/timeline.js';
import { apply } from '../../../src/core/keeper/keeper.js';
import { LIMITS } from '../../../src/base/limits.js';
import { at, DAY, days, hold, HOUR, marking, WHOLE, World } from './world.js';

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

describe('waiting on another run', () => {
  const released = (world) => world.releases.map(({ token }) => token);
  const awaitPast = (world, day) => {
    const awaits = { kind: 'past', logicalDate: at(date(day)), task: 't' };
    world.watch({ runId: `d/${date(day)}T00:00:00.000Z`, token: date(day), awaits });
    world.report(date(day), { stalled: true });
  };
  const awaitCover = (world, start, end, task) => {
    const awaits = { kind: 'cover', interval: { start, end }, task };
    world.watch({ runId: 'other/run', token: 'cover', awaits });
  };

  test('a run that waits on its past lends its place only to an earlier date, and gets it back after', () => {
    const world = new World(NOW, { ...daily, ...past, catchup: true, maxActiveRuns: 1 }, hold);
    world.report(date(1), { outcome: 'failed', tasks: { t: 'failed' } });
    awaitPast(world, 2);
    expect(world.active).toEqual([date(2)]);
    world.tell({ type: 'rerun', dates: [days(date(1))], selection: WHOLE });
    expect(world.active).toEqual([date(2), date(1)]);
    world.report(date(1), { tasks: { t: 'success' } });
    expect(released(world)).toEqual([]);
    world.report(date(1), { outcome: 'success', tasks: { t: 'success' } });
    expect([released(world), world.active]).toEqual([[date(2)], [date(2)]]);
  });

  test.each(['skipped', 'skipped in a run that is going', 'never run'])('it looks past a day that was %s', (second) => {
    const world = new World(NOW, { ...daily, ...past }, hold);
    for (const day of second === 'never run' ? [1, 3] : [1, 2, 3]) world.trigger(date(day));
    world.report(date(1), { outcome: 'failed', tasks: { t: 'failed' } });
    if (second !== 'never run') {
      world.report(date(2), { outcome: second === 'skipped' ? 'success' : undefined, tasks: { t: 'skipped' } });
    }
    awaitPast(world, 3);
    expect(released(world)).toEqual([]);
    const short = shortfall(world.ledger, world.ledger.watches[0].awaits);
    expect(describeMissing(world.ledger, short)).toBe(`${date(1)} (UTC)`);
    world.trigger(date(1));
    world.report(date(1), { outcome: 'success', tasks: { t: 'success' } });
    expect(released(world)).toEqual([date(3)]);
  });

  test.each([
    { found: 'failed', goes: false },
    { found: 'success', goes: true },
    { found: 'absent', goes: true },
  ])('it looks up days from before it was tracked, back to one where it was $found', ({ found, goes }) => {
    const world = new World(NOW, daily, hold);
    for (const day of [1, 2, 3, 4]) world.trigger(date(day));
    for (const day of [1, 2, 3]) world.report(date(day), { outcome: day === 1 ? 'failed' : 'success' });
    awaitPast(world, 4);
    expect(world.commands('look_up')[0].dates).toEqual([at(date(3)), at(date(2))]);
    const outcomes = [
      { date: at(date(3)), outcome: 'skipped' },
      { date: at(date(2)), outcome: found },
    ];
    world.tell({ type: 'looked_up', task: 't', found: outcomes });
    expect(released(world)).toEqual(goes ? [date(4)] : []);
  });

  test('there is no past to wait for where no earlier interval has a run', () => {
    const world = new World(NOW, { ...daily, ...past }, hold);
    world.trigger(date(5));
    awaitPast(world, 5);
    expect(released(world)).toEqual([date(5)]);
  });

  test.each([
    { day: '2024-03-10T05:00', hours: 23 },
    { day: '2024-03-12T04:00', hours: 24 },
    { day: '2024-11-03T04:00', hours: 25 },
  ])('a day of $hours hours needs every one of them', ({ day, hours }) => {
    const world = new World('2025-01-01', { schedule: '@hourly', start: '2024-01-01', end: '2024-12-01' });
    const [start, end] = [at(day), at(day) + hours * HOUR];
    awaitCover(world, start, end);
    world.backfill({ from: start, to: end - HOUR });
    world.backfill({ from: end, to: end + DAY });
    expect(released(world)).toEqual([]);
    world.backfill({ from: end - HOUR, to: end });
    expect(released(world)).toEqual(['cover']);
  });

  test('an hour needs the day that holds it, or just one task of that day', () => {
    const world = new World(NOW, daily, hold);
    world.trigger(date(2));
    awaitCover(world, at('2024-01-02T05:00'), at('2024-01-02T06:00'), 't');
    expect(world.commands('send_orders')).toMatchObject([{ orders: [{ type: 'track', tasks: ['t'] }] }]);
    world.report(date(2), { tasks: { t: 'success' } });
    expect(released(world)).toEqual(['cover']);
  });

  test.each([
    { moment: '2024-01-03T09:00', needs: date(2) },
    { moment: '2024-02-15T09:00', needs: '2024-01-31' },
  ])('an empty interval at $moment needs the latest that had finished', ({ moment, needs }) => {
    const world = new World(NOW, daily);
    awaitCover(world, at(moment), at(moment));
    for (const other of [date(1), date(3)]) world.trigger(other);
    expect(released(world)).toEqual([]);
    world.trigger(needs);
    expect(released(world)).toEqual(['cover']);
  });

  test('of a DAG with no time schedule, it needs the run of its own date', () => {
    const world = new World(NOW, {});
    awaitCover(world, at(date(2)), at(date(2)));
    world.trigger(date(1));
    expect(released(world)).toEqual([]);
    world.trigger(date(2));
    expect(released(world)).toEqual(['cover']);
  });

  test('a task that was not tracked at the time is looked up, not guessed from its run', () => {
    const world = new World(NOW, daily);
    world.trigger(date(2));
    awaitCover(world, at(date(2)), at(date(3)), 't');
    expect(world.commands('look_up')).toMatchObject([{ dates: [at(date(2))] }]);
    world.tell({ type: 'looked_up', task: 't', found: [{ date: at(date(2)), outcome: 'skipped' }] });
    expect(released(world)).toEqual([]);
  });
});

describe('asset events', () => {
  const consumer = (when) => ({ schedule: onAssets([asset('a'), asset('b')], { when }), maxActiveRuns: 1 });
  const emit = (world, name, seq) => {
    const interval = { start: `${date(seq)}T00:00:00.000Z`, end: `${date(seq + 1)}T00:00:00.000Z` };
    const event = { id: `${name}${seq}`, asset: name, at: new Date(world.now).toISOString(), interval };
    world.tell({ type: 'events', asset: name, source: 's', events: [{ seq, event }] });
  };
  const consumed = (world) => world.passes.map(({ assetEvents }) => assetEvents.map(({ id }) => id));

  test('`all` waits for each asset, and the interval spans those of the events', () => {
    const world = new World(NOW, consumer('all'));
    emit(world, 'a', 1);
    emit(world, 'a', 2);
    expect(consumed(world)).toEqual([]);
    emit(world, 'b', 4);
    expect([consumed(world), world.ran]).toEqual([[['a1', 'a2', 'b4']], ['2024-01-01T00:00..2024-01-05T00:00']]);
  });

  test('events that come while it is busy or paused, or come twice, are each used once', () => {
    const world = new World(NOW, consumer('any'), hold);
    for (const seq of [1, 2, 3, 3, 1, 4]) emit(world, 'a', seq);
    world.setPaused(true);
    world.report(at(NOW), { outcome: 'success' });
    expect(consumed(world)).toEqual([['a1']]);
    world.setPaused(false);
    expect(consumed(world)).toEqual([['a1'], ['a2', 'a3', 'a4']]);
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
