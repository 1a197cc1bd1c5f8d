// A DAG is edited at random under an open run, while workers with the old and the new code both serve.
import { expect, test } from 'vitest';
import { isOver, mustMove, nextWake, previewRerun } from '../../src/core/run/index.js';
import { Driver, selection, T0 } from '../core/run/driver.js';
import { Random } from '../testing/system/random.js';
import { dagOf, edited, randomSteps, totalOf, totalsOf } from './edits.js';
import { codeOf, serve } from './fleet.js';

const SEEDS = Number(process.env.SEEDS ?? 300);
const MINUTE = 60_000;

async function play(seed: number, checks = true) {
  const random = new Random(seed);
  const before = randomSteps(random);
  const steps = { old: before, new: edited(random, before) };
  const code = { old: await codeOf(dagOf(steps.old), 'old'), new: await codeOf(dagOf(steps.new), 'new') };
  const totals = { old: totalsOf(steps.old), new: totalsOf(steps.new) };
  const deployed = { ...code.new.plan, deployedAt: 2 };
  // Either may have been deployed before, as it has when this is a rollback: only the latest time counts.
  const deploys = [
    { version: 'new', at: 2 },
    { version: 'old', at: 1 },
  ];
  const startsOn = random.chance(0.8) ? 'old' : 'new';
  let driver = new Driver(startsOn === 'old' ? { ...code.old.plan, deployedAt: 1 } : deployed);
  const newFrom = random.between(0, 5);
  const oldUntil = newFrom + random.pick([0, 0, 2, 6, 40]);
  const isHasty = random.chance(0.3);
  const movesAfter = random.chance(0.3) ? random.between(0, 6) : Infinity;
  let [jobs, moves] = [0, 0];

  for (;;) {
    const isRefused = !isOver(driver.run) && driver.ask('why').why.cause === 'unknown_task';
    if (isOver(driver.run) && driver.report().state === 'success') break;
    const isEarly = jobs >= movesAfter && mustMove(deployed, driver.record);
    if (isOver(driver.run) || isEarly || (isHasty && isRefused && driver.run.pass.plan.version === 'old')) {
      const [failure] = driver.alerts;
      if (checks && isOver(driver.run))
        expect(failure.text).toMatch(/`tempodag rerun sums '2024-10-01 00:00' --failed`/);
      // A later consumer can find another output of an old shape, so it may take one move for each.
      expect(++moves).toBeLessThanOrEqual(4);
      const redone = previewRerun(deployed, driver.record, selection([], { failed: true }));
      expect(redone.length > 0 || mustMove(deployed, driver.record)).toBe(true);
      driver = driver[isOver(driver.run) ? 'again' : 'rerun']([], { failed: true }, deployed);
    } else if (driver.flight.size > 0) {
      const serving = [...(jobs < oldUntil ? [code.old] : []), ...(jobs++ >= newFrom ? [code.new] : [])];
      await serve(driver, random.pick([...driver.flight.values()]), random.pick(serving), deploys, checks);
    } else {
      expect(nextWake(driver.run), 'It hangs').toBeLessThan(T0 + 30 * MINUTE);
      if (random.chance(0.1)) driver.renew();
      driver.sleep();
    }
  }

  const { tasks, version, rerun } = driver.report();
  for (const { id, salt } of steps[version]) {
    const { output, items, ...task } = driver.ask('task', id).report;
    const isFresh = moves === 0 || task.history.at(-1).rerun === rerun;
    const right = isFresh ? [totals[version].get(salt)] : [totals.old.get(salt), totals.new.get(salt)];
    expect(right, `The result of ${id}`).toContain(totalOf(output));
    if (startsOn === 'new') for (const one of items ?? [tasks[id]]) expect(one.version).toBe('new');
  }
  return { moves, kept: Object.keys(tasks).some((id) => driver.ask('task', id).report.history.at(-1).rerun < rerun) };
}

test('no run succeeds with a result that neither version would give, and none hangs', async () => {
  const played = [];
  for (let seed = 1; seed <= SEEDS; seed++) {
    played.push(await play(seed).catch((cause) => Promise.reject(new Error(`Seed ${seed}: ${cause}`, { cause }))));
  }
  expect(played.filter(({ moves }) => moves === 0).length).toBeGreaterThan(SEEDS / 5);
  expect(played.filter(({ kept }) => kept).length).toBeGreaterThan(SEEDS / 10);
});

test('workers that check nothing do give wrong results', async () => {
  const faults = [];
  for (let seed = 1; seed <= 40; seed++) await play(seed, false).catch(({ message }) => faults.push(message));
  expect(faults).toContainEqual(expect.stringContaining('The result of'));
});
