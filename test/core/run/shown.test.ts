import { describe, expect, test } from 'vitest';
import { LIMITS } from '../../../src/base/limits.js';
import { recordBefore } from '../../../src/core/run/earlier.js';
import { readRecord } from '../../../src/core/run/record.js';
import { reportOf } from '../../../src/core/run/report.js';
import { blockedInRerun, followersOfMark } from '../../../src/core/run/trials.js';
import { each, when } from '../../../src/index.js';
import { drive, Driver, fails, identity, mark, ok, selection, step, T0 } from './driver.js';

const iso = (seconds) => new Date(T0 + 1000 * seconds).toISOString();
const detailed = (driver) => driver.report({ detail: 'history' });

/** Ends each at its second of the run. */
function play(driver, ...endings) {
  for (const [seconds, name, outcome = ok()] of endings) {
    const work = driver.work(name);
    const node = driver.run.byId.get(work.request.taskId);
    const { item } = work.request.instances[0];
    const { startedAt } = item ? node.record.items[item.index] : node.record;
    driver.now = T0 + 1000 * seconds;
    driver.end(name, { startedAt, ...outcome });
  }
  return driver;
}

describe('the critical path', () => {
  test('follows the parent that each task waited for last', async () => {
    const after = (id, ...parents) => step(id, { after: parents });
    const driver = await drive([
      step('root'),
      after('quick', 'root'),
      after('slow', 'root'),
      after('join', 'quick', 'slow'),
    ]);
    play(driver, [1, 'root'], [2, 'quick'], [5, 'slow'], [9, 'join']);
    expect(detailed(driver).criticalPath).toEqual(['root', 'slow', 'join']);
  });

  test('leaves out a parent that an early rule did not wait for', async () => {
    const driver = await drive([step('a'), step('b'), step('first', { after: ['a', 'b'], rule: 'one_success' })]);
    play(driver, [1, 'a'], [8, 'b'], [9, 'first']);
    expect(detailed(driver).criticalPath).toEqual(['a', 'first']);
  });

  test('goes through two mapped tasks that overlap', async () => {
    const fetch = step('fetch', { inputs: { x: each(step('list')) } });
    const parse = step('parse', { inputs: { x: each(fetch) }, after: ['setup'] });
    const driver = await drive([step('setup'), step('total', { inputs: { parse } })]);
    play(driver, [1, 'list', ok([1, 2])], [2, 'setup'], [3, 'fetch[0]'], [4, 'parse[0]']);
    play(driver, [20, 'fetch[1]'], [21, 'parse[1]'], [22, 'total']);
    expect(detailed(driver).criticalPath).toEqual(['list', 'fetch', 'parse', 'total']);
  });

  test('leads past a skipped task to what held that up', async () => {
    const choose = step('choose');
    const full = step('full', { after: [when(choose, 'full')] });
    const driver = await drive([step('other'), step('end', { after: [full, 'other'], rule: 'none_failed' })]);
    play(driver, [1, 'other'], [10, 'choose', ok('none')], [11, 'end']);
    expect(detailed(driver).criticalPath).toEqual(['choose', 'end']);
  });
});

describe('a rerun of an open run', () => {
  const before = (driver, rerun) => reportOf(readRecord(recordBefore(driver.record, rerun)));

  test('leaves each earlier pass as it stood, with its items', async () => {
    const map = step('map', { inputs: { x: each(['a', 'b']) } });
    const driver = await drive([step('slow'), step('sum', { inputs: { map } })]);
    play(driver, [1, 'map[0]'], [2, 'map[1]', fails('first')]).rerun([], { failed: true });
    play(driver, [3, 'map[1]', fails('second')])
      .rerun([], { failed: true })
      .finish();

    expect(driver.report().state).toBe('success');
    for (const [rerun, error] of ['first', 'second'].entries()) {
      expect(before(driver, rerun)).toMatchObject({
        rerun,
        state: 'running',
        tasks: {
          slow: { state: 'running' },
          map: { state: 'failed', items: [{ state: 'success' }, { state: 'failed', error }] },
          sum: { state: 'upstream_failed' },
        },
      });
    }
  });

  test('drops the oldest when they pass their limit', async () => {
    const driver = await drive([step('slow'), step('big')]);
    for (let pass = 0; pass < 3; pass++)
      driver.end('big', ok('x'.repeat(0.4 * LIMITS.replacedPassesBytes))).rerun(['big']);
    expect([0, 1, 2].map((rerun) => recordBefore(driver.record, rerun) !== undefined)).toEqual([false, true, true]);
  });
});

test('an attempt that lost its worker shows when it ran, and tells the next worker', async () => {
  const driver = await drive([step('a', { retries: 1, retryDelay: '0s' })]);
  driver.now += 30_000;
  driver.stop('a', 'lost');
  play(driver, [40, 'a', { ...fails(), startedAt: T0 + 35_000 }]).finish();
  expect(driver.requests.map(({ instances }) => instances[0].restarted)).toEqual([undefined, true, undefined]);
  const { startedAt, history } = detailed(driver).tasks.a;
  expect(startedAt).toBe(iso(0));
  expect(history.map(({ interruptions }) => interruptions)).toEqual([
    [{ cause: 'lost', startedAt: iso(0), endedAt: iso(30) }],
    undefined,
  ]);
});

test('a task that is cancelled between attempts gives the reason, and no old error', async () => {
  const driver = await drive([step('a', { retries: 1, retryDelay: '1h' }), step('b')]);
  driver.end('a', fails()).apply({ type: 'cancelled' });
  expect(driver.report()).toMatchObject({ state: 'running', cancelling: true });
  expect(driver.report().tasks.a).toMatchObject({ state: 'cancelled', reason: 'the run was cancelled' });
  expect(driver.report().tasks.a.error).toBeUndefined();
  expect(driver.stop('b', 'aborted').report().cancelling).toBeUndefined();
});

test('only a failure that is allowed says so', async () => {
  const driver = await drive([step('a', { allowFailure: true }), step('b'), step('c', { allowFailure: true })]);
  const { tasks } = driver.finish({ a: fails(), b: fails() }).report();
  expect(Object.values(tasks).map(({ failureAllowed }) => failureAllowed)).toEqual([true, undefined, undefined]);
});

test('a mark that runs nothing leaves the run its times and its path', async () => {
  let driver = play(await drive([step('a'), step('b', { after: ['a'] })]), [5, 'a'], [9, 'b', fails()]);
  for (const [pass, as] of ['success', 'failed'].entries()) {
    const start = { run: identity('demo', pass + 1), orders: [{ seq: 1, ...mark(['b'], as) }] };
    driver = new Driver(driver.record.plan, start, driver.record, T0 + (pass + 1) * 3_600_000);
    expect(detailed(driver)).toMatchObject({ state: as, startedAt: iso(0), endedAt: iso(9), criticalPath: ['a', 'b'] });
  }
});

describe.each(['ended', 'open'])('of a run that is %s', (which) => {
  async function broken() {
    const join = step('join', { after: ['a', 'b'] });
    const driver = await drive([step('a'), step('b'), step('slow'), step('last', { after: [join] })]);
    driver.end('a', fails()).end('b', fails());
    return (which === 'ended' ? driver.finish() : driver).record;
  }

  test('a rerun’s preview names what another failure still blocks', async () => {
    const record = await broken();
    const blocked = (...tasks) => blockedInRerun(record.plan, record, selection(tasks), [...tasks, 'join', 'last']);
    expect(blocked('a')).toEqual([
      { task: 'join', reason: expect.stringContaining('"b" failed') },
      { task: 'last', reason: expect.stringContaining('"join"') },
    ]);
    expect(blocked('a', 'b')).toEqual([]);
    expect(record).toEqual(await broken());
  });

  test('a mark’s preview names what then runs', async () => {
    const record = await broken();
    expect(followersOfMark(record.plan, record, mark(['a'], 'success'))).toEqual([]);
    expect(followersOfMark(record.plan, record, mark(['a', 'b'], 'success'))).toEqual(['join', 'last']);
  });
});
