import { expect, test } from 'vitest';
import { asset, onAssets } from '../../../src/index.js';
import { createLedger } from '../../../src/core/keeper/deploy.js';
import { explainWait } from '../../../src/core/keeper/explain.js';
import { apply } from '../../../src/core/keeper/keeper.js';
import { dateEntryOn } from '../../../src/core/keeper/timeline.js';
import { Scheduler } from './scheduler.js';
import { at, daily, DAY, days, hold, HOUR, marking, WHOLE, World } from './world.js';

const NOW = '2024-01-10T06:00';

/** The request that `deploy --prune` sends, or that a later deploy does. */
const deployed = ({ ledger, now }, retired) => ({
  type: 'deploy',
  deployment: { format: ledger.format, project: 'p', plan: { ...ledger.dag, tasks: [] }, deployedAt: now, retired },
});
const retire = (world) => world.tell(deployed(world, true));

test.each([
  [true, ['2024-01-10', '2024-01-11', '2024-01-12']],
  [false, ['2024-01-12']],
])('with catchup %s, nothing starts though the Schedule is on, and a deploy acts as resume', (catchup, ran) => {
  const world = new World(NOW, { ...daily, catchup });
  world.passes = [];
  retire(world);
  world.until('2024-01-13T06:00');
  expect(world.days).toEqual([]);
  world.deploy({});
  expect(world.days).toEqual(ran);
});

test('a request for a run is refused and changes nothing', () => {
  const world = new World(NOW, daily);
  retire(world);
  const before = structuredClone(world.ledger);
  const dates = [days('2024-01-09')];
  for (const request of [
    () => world.trigger('2024-01-02'),
    () => world.backfill(days('2024-01-02')),
    () => world.tell({ type: 'rerun', dates, selection: WHOLE }),
    () => world.tell({ type: 'mark', dates, tasks: ['t'], mark: marking('success') }),
  ]) {
    expect(request).toThrow(/"d" is retired.*tempodag deploy/);
  }
  expect(world.ledger).toEqual(before);
});

test.each(['workflow', 'hidden', 'chasm'])(
  "what Temporal's CLI asks is refused, and does not run later (%s)",
  (kind) => {
    const world = new World(NOW, daily);
    const scheduler = (world.scheduler = new Scheduler(world, kind));
    retire(world);
    scheduler.trigger().work().backfill('2024-01-02', '2024-01-05').work();
    expect(world.ledger.warnings).toMatchObject([{ message: expect.stringContaining('"d" is retired') }]);
    world.deploy({});
    expect([world.days, world.ledger.warnings]).toEqual([['2024-01-09'], []]);
    scheduler.backfill('2024-01-07', '2024-01-08').work();
    expect(world.days).toEqual(['2024-01-09', '2024-01-06', '2024-01-07']);
  },
);

test('an open run ends, and queued ones are held, explained and can be cancelled', () => {
  const world = new World(NOW, { ...daily, maxActiveRuns: 1 }, hold);
  world.backfill(days('2024-01-01', '2024-01-02'));
  retire(world);
  world.report('2024-01-09', { outcome: 'success' });
  expect(world.active).toEqual([]);
  expect(explainWait(world.ledger, dateEntryOn(world.ledger, at('2024-01-01')), true, world.now).cause).toBe('retired');
  world.tell({ type: 'cancel', date: at('2024-01-01') });
  world.deploy({});
  expect(world.active).toEqual(['2024-01-02']);
});

test('no deadline is missed while it is retired', () => {
  const world = new World(NOW, { ...daily, deadline: '1h' });
  retire(world);
  world.setPaused(true);
  world.until('2024-01-15T06:00');
  world.deploy({});
  world.setPaused(false);
  world.until('2024-01-15T12:00');
  expect(world.alerts).toEqual([]);
  world.auto = () => 'failed';
  world.until('2024-01-16T06:00');
  expect(world.alerts).toHaveLength(1);
});

test('it takes the events from before and after, and none from meanwhile, whenever they are delivered', () => {
  const world = new World(NOW, { schedule: onAssets([asset('a')]) });
  const start = world.now;
  const deliver = (seq, time) => {
    const moment = new Date(time).toISOString();
    const event = { id: `a${seq}`, asset: 'a', at: moment, interval: { start: moment, end: moment } };
    apply(world.ledger, { type: 'events', asset: 'a', source: 's', events: [{ seq, event }] }, world.now);
  };
  world.jump(start + HOUR);
  retire(world);
  deliver(1, start);
  deliver(2, start + 2 * HOUR);
  world.jump(start + DAY);
  expect(world.passes).toEqual([]);
  apply(world.ledger, deployed(world), world.now);
  deliver(3, start + 3 * HOUR);
  deliver(4, start + DAY);
  world.settle();
  expect(world.passes.map(({ assetEvents }) => assetEvents.map(({ id }) => id))).toEqual([['a1', 'a4']]);
});

test('a wait passes for a date that it has, lasts for one that is running, and fails for the rest', () => {
  const world = new World(NOW, daily, hold);
  world.trigger('2024-01-08');
  world.report('2024-01-08', { outcome: 'success' });
  const watch = (token, first, last) => {
    const { from: start, to: end } = days(first, last);
    world.watch({ runId: 'w', token, awaits: { kind: 'cover', interval: { start, end } } });
  };
  const tokens = (failed) => world.releases.flatMap(({ token, failure }) => (Boolean(failure) === failed ? token : []));
  watch('lacks', '2024-01-07');
  retire(world);
  watch('has', '2024-01-08');
  watch('running', '2024-01-08', '2024-01-09');
  watch('partly', '2024-01-09', '2024-01-10');
  expect([tokens(false), tokens(true)]).toEqual([['has'], ['lacks', 'partly']]);
  expect(world.releases[0].failure).toMatch(/"d" is retired.* 2024-01-07.*Deploy it again/);
  world.report('2024-01-09', { outcome: 'failed' });
  expect([tokens(true).at(-1), world.ledger.watches]).toEqual(['running', []]);
});

test('a ledger that is made anew from the Schedule is retired too', () => {
  const ledger = createLedger(deployed(new World(NOW, daily), true).deployment);
  expect(() => apply(ledger, { type: 'trigger', moment: at(NOW) }, at(NOW))).toThrow('is retired');
});
