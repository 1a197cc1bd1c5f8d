import { describe, expect, test } from 'vitest';
import { lastReportOf } from '../../../src/core/run/inspection.js';
import { apply } from '../../../src/core/keeper/keeper.js';
import { memoOf, unpackLedger } from '../../../src/core/keeper/memo.js';
import { at, daily, days, hold, marking, WHOLE, World } from './world.js';

const DATE = '2024-01-09';
const date = at(DATE);
const states = (world) => world.runs.map(({ state }) => state);
const warnings = (world) => world.ledger.warnings.map(({ message }) => message);
const awaitDate = (world) =>
  world.watch({ runId: 'w', token: '1', awaits: { kind: 'cover', interval: { start: date, end: at('2024-01-10') } } });

/** Each try to start a pass gives `failure`, for as long as there is one. */
class Refusing extends World {
  carryOut(command) {
    const { failure } = this as { failure?: object };
    if (command.type !== 'start' || !failure) return super.carryOut(command);
    const results = command.passes.map(({ run }) => ({ date: run.logicalDate, pass: run.rerun, ...failure }));
    this.sent.push(command);
    apply(this.ledger, { type: 'started', results }, this.now);
  }
}

describe('a run that cannot be started', () => {
  test('fails with the cause and alerts, if Temporal refuses it for good', () => {
    const world = new Refusing('2024-01-10', daily, { failure: { result: 'refused', cause: 'Too large.' } });
    world.until('2024-01-10T01:00');
    expect([states(world), world.commands('start').length]).toEqual([['failed'], 1]);
    expect(world.alerts).toMatchObject([
      { event: 'failure', state: 'failed', error: expect.stringMatching(/Too large/) },
    ]);
    Object.assign(world, { failure: undefined }).trigger(DATE);
    expect(states(world)).toEqual(['success']);
  });

  test('is tried less and less often after other errors, with a warning until it starts', () => {
    const world = new Refusing('2024-01-10', daily, { failure: { result: 'busy', cause: 'Not now.' } });
    world.until('2024-01-10T01:00');
    expect(world.commands('start').length).toBeLessThan(120);
    expect(warnings(world)).toEqual([expect.stringMatching(/cannot be started.*Not now/)]);
    Object.assign(world, { failure: undefined }).until('2024-01-10T01:01');
    expect([states(world), warnings(world), world.alerts]).toEqual([['success'], [], []]);
  });
});

test('a terminated run alerts with the reason, also if its keeper ends before the alert has gone', () => {
  const world = new World('2024-01-10', daily, { ...hold, delivers: false });
  world.tell({ type: 'inspected', ended: [lastReportOf({ date, pass: 0 }, undefined, [], 'Terminated: oops')] });
  expect(world.alerts).toMatchObject([{ event: 'failure', state: 'cancelled', error: 'Terminated: oops' }]);
  Object.assign(world, { ledger: unpackLedger(memoOf(world.ledger)), delivers: true }).settle();
  const [first, second] = world.commands('alert');
  expect([second, world.ledger.outbox.letters]).toEqual([first, []]);
});

describe('a run that is reset', () => {
  const report = (world, more) => {
    const progress = { logicalDate: date, pass: 0, serial: 1, rerun: 0, applied: 0, tasks: {}, stalled: false };
    world.tell({ type: 'progress', progress: { ...progress, reset: 'r1', ...more } });
  };

  test('is going again, and its new outcome counts once', () => {
    const world = new World('2024-01-10', daily, { auto: () => 'failed' });
    awaitDate(world);
    report(world, {});
    expect([states(world), world.releases]).toEqual([['running'], []]);
    report(world, { serial: 2, outcome: 'success' });
    expect([states(world), world.gaps.at(-1), world.releases.length]).toEqual([
      ['success'],
      '2024-01-08T00:00..2024-01-09T00:00',
      1,
    ]);
    world.tell({ type: 'mark', dates: [days(DATE)], tasks: [], mark: marking('failed') });
    report(world, { serial: 2, outcome: 'success' });
    expect([states(world), world.passes.length]).toEqual([['failed'], 1]);
  });

  test('while it is open is told again to stop', () => {
    const world = new World('2024-01-10', daily, { ...hold, delivers: false });
    world.tell({ type: 'cancel', date });
    report(world, {});
    expect(world.commands('cancel')).toHaveLength(2);
  });
});

describe('a second trigger of a queued date', () => {
  const queued = (params) => {
    const world = new World('2024-01-10', { ...daily, maxActiveRuns: 1 }, hold);
    world.trigger('2024-01-02', params);
    return world;
  };

  test.each([{ shop: 'a' }, undefined])('is refused if the first gave %j, and it gives other params', (params) => {
    const world = queued(params);
    expect(() => world.trigger('2024-01-02', { shop: 'b' })).toThrow(/already queued by a trigger with other params/);
    world.report(DATE, { outcome: 'success' });
    expect(world.passes.at(-1).params).toEqual(params);
  });

  test('joins the first if the params are the same', () => {
    const world = queued({ shop: 'a', size: 1 });
    expect(world.trigger('2024-01-02', { size: 1, shop: 'a' })).toBe(at('2024-01-02'));
  });
});

describe('while a rerun of some tasks is going', () => {
  function rerunning(selection = { ...WHOLE, tasks: ['t'], descendants: false }) {
    const world = new World('2024-01-10', daily);
    Object.assign(world, hold).tell({ type: 'rerun', dates: [days(DATE)], selection });
    return world;
  }
  const keeps = (world) => world.passes.map(({ keep }) => keep);

  test.each([
    { asker: 'a trigger', ask: (world) => world.trigger(DATE) },
    { asker: 'a trigger with params', ask: (world) => world.trigger(DATE, { shop: 'a' }) },
    { asker: 'a backfill of all', ask: (world) => world.backfill(days(DATE), { reprocess: 'all' }) },
  ])('$asker gets a whole run after it', ({ ask }) => {
    const world = rerunning();
    ask(world);
    world.report(DATE, { outcome: 'success' });
    expect([keeps(world), states(world)]).toEqual([[false, true, false], ['running']]);
    expect(world.ledger.backfills.filter(({ endedAt }) => endedAt)).toEqual([]);
  });

  test('a backfill that keeps successes leaves it alone', () => {
    const world = rerunning();
    world.backfill(days(DATE), { reprocess: 'failed' });
    world.report(DATE, { outcome: 'success' });
    expect([keeps(world), world.ledger.backfills[0].kept]).toEqual([[false, true], 1]);
  });

  test('but a rerun of every task is joined', () => {
    const world = rerunning(WHOLE);
    world.trigger(DATE);
    world.report(DATE, { outcome: 'success' });
    expect([keeps(world), states(world)]).toEqual([[false, true], ['success']]);
  });
});
