import { expect, test } from 'vitest';
import * as engine from '../../../src/core/run/run.js';
import { Renewal } from '../../../src/core/run/renewal.js';
import { sensor } from '../../../src/index.js';
import { FORMAT } from '../../../src/protocol/release.js';
import { drive, identity, notYet, ok, plan, step, T0 } from './driver.js';

const WEEK = 7 * 86_400_000;
const TEMPORAL = { suggested: { events: 4096, bytes: 4 * 2 ** 20 }, limit: { events: 51_200, bytes: 50 * 2 ** 20 } };
/** A timer, an activity and two workflow tasks. `test/workflows/renewal.test.ts` holds a real server to this. */
const CHECK_EVENTS = 11;

/** Drives, as the workflow does, a sensor whose file comes after a week. The task `long` does not end. */
async function week(beside, checkBytes) {
  const tasks = [sensor({ id: 'file', every: '30s', run: () => false }), step('load', { after: ['file'] }), ...beside];
  const start = {
    format: FORMAT,
    project: 'shop',
    plan: await plan(tasks),
    run: identity('demo'),
    tracked: [],
    orders: [],
  };
  let now = T0;
  let run = engine.startRun(start, undefined, now);
  let renewal = new Renewal(run);
  let checks = 0;
  const seen = { checks: 0, mostChecks: 0 };
  while (now < T0 + 2 * WEEK) {
    const [historyLength, historySize] = [checks * CHECK_EVENTS, checks * checkBytes];
    const { events, bytes } = TEMPORAL.suggested;
    renewal.review(
      { historyLength, historySize, continueAsNewSuggested: historyLength >= events || historySize >= bytes },
      now,
    );
    if (renewal.isDue && run.active === 0) {
      run = engine.resumeRun(JSON.parse(JSON.stringify(engine.recordOf(run))), now);
      [renewal, checks] = [new Renewal(run), 0];
    }
    const work = engine.nextWork(run, now, (kind) => renewal.accepts(kind));
    if (work?.label === 'load') return { ...seen, lateBy: now - T0 - WEEK };
    if (work?.label === 'file') {
      const outcome = { startedAt: now, endedAt: now, ...(now < T0 + WEEK ? notYet : ok(true)) };
      engine.apply(run, { type: 'settled', id: work.id, result: { outcomes: [outcome] } }, now);
      seen.checks++;
      seen.mostChecks = Math.max(seen.mostChecks, ++checks);
    } else if (!work) {
      now = Math.min(engine.nextWake(run) ?? Infinity, renewal.drainsUntil ?? Infinity);
      engine.apply(run, { type: 'woke' }, now);
    }
  }
  throw new Error('The task after the sensor never started.');
}

test('a sensor checks every 30 s for a week, in histories of the size that Temporal suggests', async () => {
  const mostChecks = Math.ceil(TEMPORAL.suggested.events / CHECK_EVENTS);
  expect(await week([], 3000)).toEqual({ checks: WEEK / 30_000 + 1, mostChecks, lateBy: 0 });
});

test('beside a task that runs all week it slows down, and its child still starts', async () => {
  const { checks, lateBy } = await week([step('long')], 3000);
  expect(checks * CHECK_EVENTS).toBeLessThan(TEMPORAL.limit.events);
  expect(lateBy).toBeLessThan(30 * 60_000);
});

test('so it does when large inputs fill the history sooner than events do', async () => {
  const { checks, lateBy } = await week([step('long')], 14_000);
  expect(checks * 14_000).toBeLessThan(TEMPORAL.limit.bytes);
  expect(lateBy).toBeLessThan(60 * 60_000);
});

const LONG = { historyLength: 20_000, historySize: 0, continueAsNewSuggested: true };

test.each([
  ['ends', (driver) => driver.end('a')],
  ['is cancelled', (driver) => driver.apply({ type: 'cancelled' })],
  ['times out', (driver) => driver.sleep()],
])('a drain leaves no time in the past to wake at when the run %s', async (_, stop) => {
  const driver = await drive([step('a')], { timeout: '1s' });
  const renewal = new Renewal(driver.run);
  renewal.review(LONG, T0);
  const { drainsUntil } = renewal;
  expect(drainsUntil).toBeGreaterThan(T0);
  stop(driver);
  renewal.review(LONG, drainsUntil);
  expect(renewal.drainsUntil).toBeUndefined();
});
