import { describe, expect, test } from 'vitest';
import { approval, asset, each, pool, sensor, waitFor } from '../../../src/index.js';
import { DAY, drive, fails, mark, notYet, ok, step, T0 } from './driver.js';

const file = (options) => sensor({ id: 'file', run: () => false, every: '1m', timeout: '10m', ...options });

describe('a sensor', () => {
  test('fails once at its timeout, whatever its retries, and one alert goes out', async () => {
    const below = Array.from({ length: 40 }, (_, n) => step(`t${n}`, { after: ['file'] }));
    const driver = (await drive([file({ retries: 2 }), ...below], { onFailure: () => {} })).finish({ file: notYet });
    expect(driver.now - T0).toBe(600_000);
    expect(driver.started.filter((name) => name === 'file')).toHaveLength(10);
    expect(driver.report().tasks.file).toMatchObject({
      state: 'failed',
      attempts: 1,
      error: expect.stringMatching(/10m/),
    });
    expect(Object.values(driver.states).filter((state) => state === 'upstream_failed')).toHaveLength(40);
    expect(driver.alerts).toHaveLength(1);
  });

  test('can skip at its timeout, which also ends a check that hangs', async () => {
    const driver = await drive([file({ onTimeout: 'skip' })]);
    driver.sleep();
    expect(driver.sent('abort')).toHaveLength(1);
    expect(driver.end('file', ok('late')).report()).toMatchObject({
      state: 'success',
      tasks: { file: { state: 'skipped' } },
    });
  });

  test('holds no place between checks, and keeps its deadline through a retry and a renewal', async () => {
    const driver = await drive([file({ retries: 1, retryDelay: '5m', priority: 1 }), step('other')], {
      maxParallel: 1,
    });
    expect(driver.end('file', notYet).states).toEqual({ file: 'waiting', other: 'running' });
    driver.end('other').sleep();
    driver.end('file', fails()).renew().finish({ file: notYet });
    expect(driver.now - T0).toBe(600_000);
    expect(driver.report().tasks.file.attempts).toBe(2);
  });
});

describe('an approval', () => {
  const gated = () => drive([step('build'), approval({ id: 'gate', after: ['build'], timeout: '1h' })]);
  const by = (action) => ({ type: 'decided', task: 'gate', decision: { action, by: 'ops', at: 'noon' } });

  test.each([
    ['approved', 'success'],
    ['rejected', 'failed'],
  ])('that is %s ends as %s, and records who decided', async (action, state) => {
    const driver = (await gated()).end('build').renew().apply(by(action));
    expect(driver.report()).toMatchObject({ state, tasks: { gate: { state, decision: { action, by: 'ops' } } } });
    expect(driver.ask('approvable', { task: 'gate' }).message).toBe(`"gate" was already ${action} by ops at noon.`);
  });

  test('cannot be given early or to another kind of task, and times out', async () => {
    const driver = (await gated()).apply(by('approved'));
    expect(driver.ask('approvable', { task: 'gate' })).toMatchObject({
      code: 'bad_input',
      message: expect.stringContaining('it is pending'),
    });
    expect(driver.ask('approvable', { task: 'build' }).message).toMatch(/not an approval/);
    expect(driver.ask('approvable', { task: 'gaet' })).toMatchObject({
      code: 'not_found',
      message: expect.stringContaining('Did you mean "gate"'),
    });
    expect(driver.finish().report().tasks.gate.error).toBe('It timed out after 1h of waiting for approval.');
  });
});

describe('waits on a keeper', () => {
  const upstream = () => waitFor({ id: 'orders', dag: 'hourly', task: 'load', timeout: '1h' });
  const past = { schedule: '@daily', start: '2024-01-01' };

  test('waitFor asks again after a renewal, and ends when it is released', async () => {
    const driver = (await drive([upstream()], past)).renew();
    const [first, second] = driver.sent('watch');
    const awaits = { kind: 'cover', interval: { start: DAY, end: T0 }, task: 'load' };
    expect(first).toMatchObject({ dagId: 'hourly', watch: { runId: 'demo/2024-10-01T00:00:00.000Z', awaits } });
    expect(second).toEqual(first);
    expect(driver.apply({ type: 'released', releases: [{ token: 'other' }] }).states.orders).toBe('waiting');
    expect(driver.apply({ type: 'released', releases: [{ token: first.watch.token }] }).report().state).toBe('success');
    expect(driver.sent('unwatch')).toEqual([]);
  });

  test('a wait that times out is withdrawn', async () => {
    const driver = (await drive([upstream()], past)).finish();
    expect(driver.sent('unwatch')).toEqual([
      { type: 'unwatch', dagId: 'hourly', token: driver.sent('watch')[0].watch.token },
    ]);
  });

  test('a run is stalled only while nothing but its past holds it up', async () => {
    const tasks = [step('load', { dependsOnPast: true }), step('other')];
    const driver = await drive(tasks, past, { tracked: ['load'] });
    const { watch } = driver.sent('watch')[0];
    expect(watch.awaits).toEqual({ kind: 'past', logicalDate: DAY, task: 'load' });
    driver
      .end('other')
      .apply({ type: 'released', releases: [{ token: watch.token }] })
      .finish();
    expect(driver.sent('progress').map(({ progress }) => progress)).toMatchObject([
      { serial: 1, stalled: true, tasks: {} },
      { serial: 2, stalled: false, tasks: {} },
      { serial: 3, stalled: false, tasks: { load: 'success' }, outcome: 'success' },
    ]);
  });

  const release = (driver) =>
    driver.apply({ type: 'released', releases: [{ token: driver.sent('watch').at(-1).watch.token }] });
  const map = (options = {}) => step('map', { inputs: { x: each([1, 2]) }, dependsOnPast: true, ...options });

  test('a teardown stops waiting for its past when the run is cancelled, and runs', async () => {
    const driver = await drive([step('tidy', { teardown: true, dependsOnPast: true })], past);
    expect(driver.apply({ type: 'cancelled' }).running).toEqual(['tidy']);
    expect([driver.sent('unwatch').length, driver.finish().report().state]).toEqual([1, 'cancelled']);
  });

  test.each([
    [['map'], {}, ['map[0]', 'map[1]']],
    [[], { failed: true }, ['map[1]']],
    [['map[0]'], {}, ['map[0]']],
  ])('a rerun of %j with %j waits for the past of a map', async (tasks, more, redone) => {
    const first = release(await drive([map()], past)).finish({ 'map[1]': fails() });
    const second = first.again(tasks, more);
    expect([second.started, second.states.map, second.sent('watch').length]).toEqual([[], 'waiting', 1]);
    expect([second.ask('why').why.cause, second.ask('why', redone[0]).why.cause]).toEqual(['past', 'past']);
    expect(second.sent('progress').at(-1).progress.stalled).toBe(true);
    expect(release(second.renew()).finish().started).toEqual(redone);
  });

  test.each([
    [false, []],
    [true, ['map[0]', 'map[1]']],
  ])('a cancel ends that wait (teardown: %s)', async (teardown, started) => {
    const second = release(await drive([map({ teardown })], past))
      .finish()
      .again(['map']);
    expect(second.apply({ type: 'cancelled' }).finish().started).toEqual(started);
    expect([second.report().state, second.sent('unwatch').length]).toEqual(['cancelled', 1]);
  });

  test('a mark of one item does not make the others wait for the past again', async () => {
    const driver = release(await drive([map()], { ...past, maxParallel: 1 })).order(mark(['map[0]'], 'success'));
    expect(driver.finish().report().state).toBe('success');
  });

  test('a run that stands alone awaits nothing and tells nobody', async () => {
    const options = { after: [upstream()], dependsOnPast: true, pool: pool('db', 1), produces: [asset('x')] };
    const driver = (await drive([step('load', options)], past, { standalone: true })).finish();
    const unawaited = { state: 'success', reason: expect.stringContaining('not awaited') };
    expect(driver.report().tasks).toMatchObject({ orders: unawaited, load: unawaited });
    expect(new Set(driver.commands.map(({ type }) => type))).toEqual(new Set(['observe']));
  });
});

describe('a task in a pool', () => {
  const db = pool('db', 2);
  const claims = (driver) => driver.sent('claim').at(-1).claims;
  const grant = (driver, ...tasks) => {
    const tokens = claims(driver).flatMap(({ task, token }) => (tasks.includes(task) ? token : []));
    return driver.apply({ type: 'granted', pool: 'db', slots: 2, tokens });
  };

  test('starts when it is granted a slot, once, and holds none during a retry delay', async () => {
    const driver = (await drive([step('a', { pool: db, retries: 1 })])).renew();
    expect(driver.running).toEqual([]);
    expect(grant(grant(driver, 'a'), 'a').started).toEqual(['a']);
    expect(claims(driver.end('a', fails()))).toEqual([]);
    driver.sleep();
    expect(claims(driver)).toMatchObject([{ task: 'a', since: driver.now }]);
  });

  test('keeps its slot until an aborted attempt has stopped', async () => {
    const driver = grant(await drive([step('a', { pool: db }), step('b', { pool: db })]), 'a');
    expect(claims(driver.apply({ type: 'cancelled' }))).toMatchObject([{ task: 'a', held: true }]);
    expect(claims(driver.stop('a', 'aborted'))).toEqual([]);
  });

  test('takes no place under maxParallel while it waits, and gives back a slot that it cannot use', async () => {
    const driver = await drive([step('a', { pool: db, priority: 1 }), step('b')], { maxParallel: 1 });
    expect(grant(driver, 'a').running).toEqual(['b']);
    expect(claims(driver)).toEqual([]);
    driver.now += 1000;
    expect(claims(driver.end('b'))).toMatchObject([{ task: 'a', since: T0 }]);
  });

  test('shows the pool only the head of a long line, which an urgent task still joins', async () => {
    const many = Array.from({ length: 100 }, (_, n) => step(`t${n}`, { pool: db }));
    const driver = await drive([...many, step('urgent', { pool: db, priority: 9, after: [step('root')] })]);
    expect(driver.sent('claim').at(-1)).toMatchObject({ claims: { length: 16 }, more: 84 });
    expect(claims(driver.end('root')).at(-1)).toMatchObject({ task: 'urgent', priority: 9 });
  });
});
