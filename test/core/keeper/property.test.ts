import fc from 'fast-check';
import { expect, test } from 'vitest';
import { TempodagError } from '../../../src/base/errors.js';
import { cron, every } from '../../../src/index.js';
import { memoOf, unpackLedger } from '../../../src/core/keeper/memo.js';
import { ticksOf } from '../../../src/timetable/ticks.js';
import { at, DAY, HOUR, marking, WHOLE, World } from './world.js';

const START = at('2024-03-06');
const schedule = fc.constantFrom(
  '0 */6 * * *',
  '30 2 * * *',
  '0 9 * * 1-5',
  '10 9,21 * * *',
  every('7h'),
  cron('0 4 * * *', { except: ['2024-03-09', '2024-03-12'] }),
);
const timezone = fc.constantFrom('UTC', 'America/New_York', 'Asia/Kolkata');
const hours = (max) => fc.integer({ min: 1, max: max * 6 }).map((tens) => tens * 600_000);
const pick = fc.nat(50);
const step = (type, fields = {}) => fc.record({ type: fc.constant(type), ...fields });
const range = { back: hours(120), length: hours(72) };

const steps = fc.array(
  fc.oneof(
    step('live', { time: hours(12) }),
    step('outage', { time: hours(60) }),
    step('tick', { back: hours(100) }),
    step('edit', { schedule, timezone }),
    step('bound', { back: hours(72), lifted: fc.boolean() }),
    step('pause', { paused: fc.boolean(), announced: fc.boolean() }),
    step('backfill', { ...range, reprocess: fc.constantFrom('none', 'failed', 'all'), reverse: fc.boolean() }),
    step('cancel_backfill', { pick }),
    step('rerun', range),
    step('mark', { ...range, tasks: fc.constantFrom([], ['t']) }),
    step('trigger'),
    step('cancel', { pick }),
    step('end', { pick, outcome: fc.constantFrom('success', 'failed'), twice: fc.boolean() }),
    step('end', { pick, outcome: fc.constant('success'), twice: fc.boolean() }),
    step('revive'),
  ),
  { minLength: 15, maxLength: 45 },
);

function perform(world, { type, ...step }) {
  const { ledger, now } = world;
  const dates = { from: now - step.back, to: now - step.back + step.length };
  const one = (list) => list[step.pick % list.length];
  const actions = {
    live: () => world.until(now + Math.min(step.time, ledger.active.length > 0 ? HOUR / 6 : DAY)),
    outage: () => world.jump(now + step.time),
    // Started on time and heard late, in any order, or not at all.
    tick: () => world.tell({ type: 'tick', cause: 'live', time: ticksOf(ledger.dag.schedule).before(now - step.back) }),
    edit: () => world.deploy(step),
    bound: () => world.deploy({ end: step.lifted ? undefined : new Date(Math.max(START + DAY, now - step.back)) }),
    pause: () => (step.announced ? world.setPaused(step.paused) : (world.paused = step.paused)),
    backfill: () => world.backfill(dates, { reprocess: step.reprocess, reverse: step.reverse }),
    cancel_backfill: () => one(ledger.backfills) && world.tell({ type, backfillId: one(ledger.backfills).id }),
    rerun: () => world.tell({ type, dates: [dates], selection: WHOLE }),
    mark: () => world.tell({ type, dates: [dates], tasks: step.tasks, mark: marking('success') }),
    trigger: () => world.trigger(),
    cancel: () => one(world.runs) && world.tell({ type, date: at(one(world.runs).logicalDate) }),
    end() {
      if (!one(ledger.active)) return;
      const report = world.progress(one(ledger.active).slot.from, { outcome: step.outcome });
      world.tell(report);
      if (step.twice) world.tell(report);
    },
    revive: () => ((world.ledger = unpackLedger(memoOf(ledger))), world.settle()),
  };
  const before = JSON.stringify(ledger);
  try {
    actions[type]();
  } catch (error) {
    if (!(error instanceof TempodagError)) throw error;
    expect(JSON.stringify(world.ledger)).toBe(before);
  }
}

test('under any history, intervals tile time, limits hold, and every request ends', () => {
  const options = fc.record({
    schedule,
    timezone,
    catchup: fc.boolean(),
    maxActiveRuns: fc.integer({ min: 1, max: 3 }),
  });
  const property = fc.property(options, steps, (options, steps) => {
    const world = new World(START + 2 * DAY, { ...options, start: new Date(START).toISOString() }, { auto() {} });
    let cursor = -Infinity;
    world.afterTurn = () => {
      const { active } = world.ledger;
      if (active.length > options.maxActiveRuns) throw new Error('too many runs at once');
      if (new Set(active.map(({ slot }) => slot.from)).size < active.length) throw new Error('two runs of one date');
      if (world.ledger.cursor < cursor) throw new Error('the cursor went back');
      cursor = world.ledger.cursor ?? cursor;
    };
    for (const step of steps) {
      if (step.type === 'bound') cursor = -Infinity;
      perform(world, step);
    }

    world.auto = () => 'success';
    world.deploy({ end: undefined });
    world.setPaused(false);
    while (world.ledger.active[0]) world.report(world.ledger.active[0].slot.from, { outcome: 'success' });
    world.until(world.now + 4 * DAY);
    expect(world.runs.filter(({ state }) => state === 'queued' || state === 'running')).toEqual([]);
    for (const { total, ended, endedAt } of world.ledger.backfills) {
      expect([ended.success + ended.failed + ended.cancelled, endedAt]).toEqual([total, expect.any(Number)]);
    }

    // Each date keeps its interval and counts its passes, and only a person brings a second one.
    const seen = new Map();
    for (const { run } of world.passes) {
      const earlier = seen.get(run.logicalDate);
      expect(run).toMatchObject(earlier ? { interval: earlier.interval, kind: earlier.kind } : {});
      expect(run.rerun).toBe(earlier ? earlier.rerun + 1 : 0);
      seen.set(run.logicalDate, run);
    }
    const byPerson = ['backfill', 'rerun', 'trigger', 'tick'];
    if (!steps.some(({ type, tasks }) => byPerson.includes(type) || tasks?.length))
      expect(seen.size).toBe(world.passes.length);

    const tiles = (runs) => {
      const intervals = runs.map(({ interval }) => interval);
      expect(intervals.slice(1).map(({ start }) => start)).toEqual(intervals.slice(0, -1).map(({ end }) => end));
    };
    // An edit can bring in time before the first run, which only a backfill fills.
    if (options.catchup)
      tiles(world.runs.filter(({ logicalDate }) => at(logicalDate) >= world.passes[0].run.logicalDate));
    world.backfill({ from: START, to: at(world.runs.at(-1).interval.end) }, { reprocess: 'failed' });
    tiles(world.runs);
    expect(world.gaps).toEqual([]);
  });
  fc.assert(property, { seed: 20241001, numRuns: 300 });
});
