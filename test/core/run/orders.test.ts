import { describe, expect, test } from 'vitest';
import { asTerminated, previewRerun, progressOf } from '../../../src/core/run/record.js';
import { approval, asset, each, when } from '../../../src/index.js';
import { decision, drive, Driver, fails, identity, mark, ok, plan, selection, step, T0, valueOf } from './driver.js';

const chain = (options = {}) => [step('a'), step('b', { after: ['a'], ...options }), step('c', { after: ['b'] })];

const list = step('list');
const step1 = step('step1', { inputs: { x: each(list, { key: String }) } });
const step2 = step('step2', { inputs: { x: each(step1) } });
const total = step('total', { inputs: { all: step2 } });
const tag = ({ item }, { taskId }) => ok(`${taskId}(${item.inputs.x.json})`);
const mapped = (names) => ({ list: ok(names), step1: tag, step2: tag });

describe('a rerun of a run that has ended', () => {
  test.each([
    [['b'], {}, ['b', 'c']],
    [['b'], { descendants: false }, ['b']],
    [['b'], { descendants: false, ancestors: true }, ['a', 'b']],
    [[], {}, ['a', 'b', 'c']],
    [[], { failed: true }, []],
  ])('of %j with %j redoes %j, as its preview says', async (tasks, more, redone) => {
    const first = (await drive(chain())).finish();
    expect(previewRerun(first.run.pass.plan, first.record, selection(tasks, more))).toEqual(redone);
    const second = first.again(tasks, more).finish();
    expect(second.started).toEqual(redone);
    expect(second.report()).toMatchObject({ state: 'success', rerun: 1 });
  });

  test('goes on counting attempts, with a fresh budget of retries', async () => {
    const first = (await drive(chain({ retries: 1 }))).finish({ b: fails() });
    const second = first.again([], { failed: true }).finish({ b: ({ attempt }) => (attempt < 4 ? fails() : ok()) });
    const { history } = second.report({ detail: 'history' }).tasks.b;
    expect(history.map(({ attempt, rerun }) => [attempt, rerun])).toEqual([
      [1, 0],
      [2, 0],
      [3, 1],
      [4, 1],
    ]);
    expect(second.report().state).toBe('success');
  });

  test('uses the new Plan, keeps upstream outputs and params, and runs tasks that are new', async () => {
    const a = step('a');
    const first = await drive([step('b', { inputs: { a } }), step('gone')], {}, { params: { n: 1 } });
    first.finish({ a: ok(7), b: fails(), gone: fails() });
    const fixed = await plan([step('added'), step('b', { inputs: { a }, retries: 1 })]);
    expect(previewRerun(fixed, first.record, selection(['b'])).sort()).toEqual(['added', 'b']);
    const second = first.again(['b'], {}, fixed);
    expect(second.work('b').request).toMatchObject({ inputs: { a: { json: 7 } }, params: { n: 1 } });
    expect(second.finish().report()).toMatchObject({ state: 'success', version: fixed.version });
  });

  test('of failures finds nothing in a success, whatever has been deployed since', async () => {
    const first = (await drive([step('a')])).finish();
    const grown = await plan([step('a'), step('added')]);
    expect(previewRerun(grown, first.record, selection([], { failed: true }))).toEqual([]);
  });

  test('skips again a task that a branch skipped', async () => {
    const first = (await drive([step('full', { after: [when(step('mode'), 'full')] })])).finish({ mode: ok('quick') });
    const second = first.again(['full']).finish();
    expect([second.started, second.states.full]).toEqual([[], 'skipped']);
  });

  test('does not succeed while a task that it left alone has never run', async () => {
    const first = (await drive(chain())).finish({ b: fails() });
    const report = first.again(['b'], { descendants: false }).finish().report();
    expect(report).toMatchObject({ state: 'failed', error: expect.stringContaining('have not run: "c"') });
  });

  test('takes up what a terminated pass left unfinished', async () => {
    const first = (await drive(chain())).end('a');
    const record = asTerminated(first.record, T0 + 1);
    expect(progressOf(record, ['a', 'b'])).toMatchObject({
      outcome: 'cancelled',
      tasks: { a: 'success', b: 'failed' },
    });
    const orders = [{ seq: 1, type: 'rerun', rerun: 1, selection: selection([], { failed: true }) }];
    const second = new Driver(record.plan, { run: identity('demo', 1), orders }, record).finish();
    expect([second.started, second.report().tasks.b.attempts]).toEqual([['b', 'c'], 2]);
  });

  test('of one item redoes that item down the chain, and what follows the whole map', async () => {
    const first = (await drive([total])).finish(mapped(['A', 'B', 'C']));
    const redone = ['step1[B]', 'step2[B]', 'total'];
    expect(previewRerun(first.run.pass.plan, first.record, selection(['step1[B]']))).toEqual(redone);
    const second = first.again(['step1[B]']).finish({ step1: ok('new'), step2: tag });
    expect(second.started).toEqual(redone);
    expect(await valueOf(second.requests.at(-1).inputs.all)).toEqual([
      'step2(step1(A))',
      'step2(new)',
      'step2(step1(C))',
    ]);
  });

  test('of the list gives no item the result of another, and each key its own attempts', async () => {
    const first = (await drive([total])).finish(mapped(['A', 'B']));
    const { step2 } = first
      .again(['list'])
      .finish(mapped(['C', 'A']))
      .report().tasks;
    expect(step2.output).toEqual(['step2(step1(C))', 'step2(step1(A))']);
    expect(step2.items).toMatchObject([
      { key: 'C', attempts: 1 },
      { key: 'A', attempts: 2 },
    ]);
  });

  test.each([
    ['an input', (fetch) => ({ inputs: { x: each(fetch), all: fetch } })],
    ['a branch', (fetch) => ({ inputs: { x: each(fetch) }, after: [when(fetch, 'go')] })],
    ['a parent', (fetch) => ({ inputs: { x: each(fetch) }, after: [fetch] })],
  ])('of one item redoes every item of a follower that has the whole map as %s', async (_, options) => {
    const fetch = step('fetch', { inputs: { x: each([1, 2]) } });
    const first = (await drive([step('share', options(fetch))])).finish({ fetch: ok('go') });
    const { started } = first.again(['fetch[1]']).finish({ fetch: ok('go') });
    expect(started.toSorted()).toEqual(['fetch[1]', 'share[0]', 'share[1]']);
  });

  describe('of a map whose outputs name the items of the next', () => {
    const a = step('a', { inputs: { x: each([1, 2]) } });
    const c = step('c', { inputs: { x: each(step('b', { inputs: { x: each(a, { key: String }) } })) } });
    const keysOf = (driver) =>
      ['b', 'c'].map((id) =>
        driver
          .report()
          .tasks[id].items.map(({ key }) => key)
          .join(),
      );

    test.each(['a', 'a[1]'])('names them again after %s', async (name) => {
      const first = (await drive([c])).finish({ 'a[0]': ok('x'), 'a[1]': ok('y') });
      expect(keysOf(first.again([name]).finish({ 'a[0]': ok('x'), 'a[1]': ok('z') }))).toEqual(['x,z', 'x,z']);
    });

    test('keeps the items that went by index because one had failed', async () => {
      const first = (await drive([c])).finish({ 'a[0]': ok('x'), 'a[1]': fails() });
      expect(first.again([], { failed: true }).finish({ a: ok('y') }).started).toEqual(['a[1]', 'b[1]', 'c[1]']);
    });
  });

  test('of one item redoes the whole map if its list has been rerun alone', async () => {
    const first = (await drive([total])).finish(mapped(['A', 'B']));
    const second = first.again(['list'], { descendants: false }).finish(mapped(['B', 'C']));
    expect(second.started).toEqual(['list']);
    const { step2 } = second.again(['step1[B]']).finish(mapped()).report().tasks;
    expect(step2.output).toEqual(['step2(step1(B))', 'step2(step1(C))']);
  });

  test.each([
    ['stp1', 'The DAG "demo" has no task "stp1". Did you mean "step1"?'],
    ['step1[acne]', 'The task "step1" has no item "acne". Did you mean "step1[acme]"?'],
    ['total[0]', 'The task "total" has no item "0". It is not mapped, so name it as "total".'],
  ])('refuses %s', async (name, message) => {
    const { record } = (await drive([total])).finish(mapped(['acme']));
    expect(() => previewRerun(record.plan, record, selection([name]))).toThrow(message);
  });
});

describe('a rerun of a run that is still going', () => {
  test('aborts what it redoes, ignores the late result, and never overlaps it', async () => {
    const driver = (await drive([...chain(), step('slow')])).end('a').rerun(['b']);
    expect(driver.sent('abort')).toEqual([{ type: 'abort', id: driver.work('b').id }]);
    expect(driver.running).toEqual(['slow', 'b']);
    driver.end('b', ok('late'));
    expect(driver.work('b').request).toMatchObject({ run: { rerun: 1 }, instances: [{ attempt: 2 }] });
    expect(driver.finish().started).toEqual(['a', 'slow', 'b', 'b', 'c']);
    expect(driver.sent('progress')[0].progress).toMatchObject({ pass: 0, rerun: 1, applied: 1 });
  });

  test('stops a task that the new Plan lacks, and lets the others run on', async () => {
    const driver = await drive([step('gone'), step('kept'), step('a')]);
    driver.end('a').rerun(['a'], {}, await plan([step('a'), step('kept')]));
    expect(driver.sent('abort').map(({ id }) => id)).toEqual([driver.work('gone').id]);
    expect(driver.stop('gone', 'aborted').finish().states).toEqual({ a: 'success', kept: 'success' });
    expect(driver.report().tasks.kept.attempts).toBe(1);
  });

  test('makes a retry that it left alone wait for the parent that it reopened', async () => {
    const driver = (await drive(chain({ retries: 1 }))).end('a').end('b', fails()).rerun(['a'], { descendants: false });
    driver.sleep();
    expect(driver.running).toEqual(['a']);
    expect(driver.end('a').running).toEqual(['b']);
  });

  test('does not restart a map that began after its definition changed', async () => {
    const tasks = (values) => [step('a'), step('other'), step('map', { after: ['a'], inputs: { x: each(values) } })];
    const driver = (await drive(tasks([1]))).end('other').rerun(['other'], {}, await plan(tasks([1, 2])));
    driver
      .end('a')
      .end('map[0]')
      .order(mark(['other'], 'success'))
      .finish();
    expect(driver.started.filter((name) => name.startsWith('map'))).toEqual(['map[0]', 'map[1]']);
  });

  test('holds up no other task while an item waits for its batch to stop', async () => {
    const map = step('map', { inputs: { x: each([1, 2]) }, batch: 2 });
    const driver = (await drive([map, ...chain()])).rerun(['map[0]']).end('a');
    expect(driver.running).toEqual(['map[0]', 'map[1]', 'b']);
    expect(driver.end('map[0]', ok(), ok()).running).toEqual(['b', 'map[0]']);
  });

  test('keeps the results of the other items in a batch', async () => {
    const driver = (await drive([step('map', { inputs: { x: each([1, 2]) }, batch: 2 })])).rerun(['map[0]']);
    expect(driver.sent('abort')).toEqual([]);
    expect(driver.end('map[0]', ok('old'), ok('kept')).end('map[0]', ok('new')).report().tasks.map.output).toEqual([
      'new',
      'kept',
    ]);
  });

  test('is applied once, and not after the end', async () => {
    const driver = (await drive(chain())).end('a');
    const orders = [{ seq: 4, type: 'rerun', rerun: 1, selection: selection(['a'], { descendants: false }) }];
    driver.apply({ type: 'orders', orders }).end('a').apply({ type: 'orders', orders }).finish();
    driver.apply({ type: 'orders', orders: [{ ...orders[0], seq: 5, rerun: 2 }] });
    expect(driver.started).toEqual(['a', 'b', 'a', 'c']);
    expect(driver.sent('progress').at(-1).progress).toMatchObject({ applied: 4, rerun: 1, outcome: 'success' });
  });
});

describe('a mark', () => {
  test('of success is recorded and announced, and what was passed over is judged again', async () => {
    const first = (await drive(chain({ produces: [asset('orders')] }))).finish({ b: fails() });
    const second = first.nextPass(mark(['b'], 'success')).finish();
    expect(second.started).toEqual(['c']);
    const report = second.report({ detail: 'history' });
    expect(report).toMatchObject({ state: 'success', tasks: { b: { decision, history: [{ state: 'failed' }] } } });
    expect(report.tasks.b.error).toBeUndefined();
    expect(second.sent('announce')).toHaveLength(1);
  });

  test('of failure stops a running task without its retries or its alert', async () => {
    const driver = (await drive(chain({ retries: 3, onFailure: () => {} }))).end('a').order(mark(['b'], 'failed'));
    expect(driver.stop('b', 'aborted').finish().states).toEqual({ a: 'success', b: 'failed', c: 'upstream_failed' });
    expect([driver.report().tasks.b.error, driver.alerts]).toEqual(['Marked as failed by ops.', []]);
  });

  test('of one item lets its chain go on', async () => {
    const first = (await drive([total])).finish({ ...mapped(['A', 'B']), 'step1[B]': fails() });
    expect(first.nextPass({ ...mark(['step1[B]'], 'success'), output: { json: 1 } }).finish().started).toEqual([
      'step2[B]',
      'total',
    ]);
  });

  test('of one item lets every item go on that needs the whole map', async () => {
    const fetch = step('fetch', { inputs: { x: each([1, 2]) } });
    const first = await drive([step('share', { inputs: { x: each(fetch), all: fetch } })]);
    const second = first
      .finish({ 'fetch[1]': fails() })
      .nextPass({ ...mark(['fetch[1]'], 'success'), output: { json: 1 } });
    expect(second.finish().started.toSorted()).toEqual(['share[0]', 'share[1]']);
  });

  describe('after a deploy', () => {
    const added = () => plan([...chain(), step('added', { produces: [asset('orders')] }), step('other')]);
    const failed = async () => (await drive(chain())).finish({ b: fails() });

    test("runs only what was held back, on the run's own Plan", async () => {
      const first = await failed();
      const second = first.nextPass(mark(['b'], 'success'), await added()).finish();
      expect(second.started).toEqual(['c']);
      expect(second.report()).toMatchObject({ state: 'success', version: first.report().version });
    });

    test('of a task that the run lacks is recorded and announced, and a rerun keeps it', async () => {
      const latest = await added();
      const second = (await failed()).nextPass(mark(['added'], 'success'), latest).finish();
      expect([second.started, second.sent('announce').length]).toEqual([[], 1]);
      expect(second.report().tasks.added).toMatchObject({ state: 'success', decision });
      expect(second.again(['c'], {}, latest).finish().started).toEqual(['other']);
    });

    test('of a task that an open run lacks is recorded', async () => {
      const driver = (await drive(chain())).order(mark(['added'], 'success')).finish();
      expect(driver.started).toEqual(['a', 'b', 'c']);
      expect(driver.report().tasks.added).toMatchObject({ state: 'success', decision });
    });

    test('does not wait for a worker to take a task that has been removed', async () => {
      const second = (await failed()).nextPass(mark(['b'], 'success'), await plan(chain().slice(0, 2)));
      expect(second.started).toEqual([]);
      expect(second.report()).toMatchObject({
        state: 'failed',
        error: expect.stringContaining('have not run: "c"'),
        tasks: { c: { state: 'cancelled', reason: 'it is no longer deployed' } },
      });
    });
  });

  describe("and a map's onFailure", () => {
    const map = () => drive([step('map', { inputs: { x: each([1, 2, 3]) }, onFailure: () => {} })]);

    test('is not repeated for failures that it has reported', async () => {
      const first = (await map()).finish({ map: fails() });
      const second = first.nextPass(mark(['map[0]'], 'success')).finish();
      expect([first.alerts.length, second.states.map, second.alerts]).toEqual([1, 'failed', []]);
      expect(second.again(['map[1]']).finish({ map: fails() }).alerts).toHaveLength(1);
    });

    test('reports a real failure that follows a marked one', async () => {
      const driver = (await map()).order(mark(['map[0]'], 'failed')).finish({ 'map[2]': fails() });
      expect(driver.alerts).toMatchObject([{ error: '2 of 3 items failed. map[2]: boom' }]);
    });

    test('reports a real failure when a mark ends the map', async () => {
      const driver = (await map())
        .end('map[0]', fails())
        .end('map[1]')
        .order(mark(['map[2]'], 'success'));
      expect(driver.finish().alerts).toHaveLength(1);
    });
  });

  test('that leaves a run failed does not alert again', async () => {
    const first = (await drive([step('a'), step('b')], { onFailure: () => {} })).finish({ a: fails(), b: fails() });
    const second = first.nextPass(mark(['a'], 'success')).finish();
    expect([second.report().state, second.alerts]).toEqual(['failed', []]);
  });

  test.each([
    ['success', { gate: 'success', tidy: 'success' }, []],
    ['failed', { gate: 'cancelled', tidy: 'success' }, ['tidy']],
  ])('of the whole run as %s ends it so', async (as, states, started) => {
    const driver = await drive([approval({ id: 'gate' }), step('tidy', { after: ['gate'], teardown: true })]);
    expect(driver.order(mark([], as)).finish().report()).toMatchObject({ state: as, marked: decision });
    expect([driver.states, driver.started]).toEqual([states, started]);
  });
});

test('a task that becomes tracked is reported, even if it has ended', async () => {
  const driver = (await drive(chain())).end('a');
  expect(driver.sent('progress')).toEqual([]);
  driver.order({ type: 'track', tasks: ['a', 'b'] }).end('b', fails());
  expect(driver.sent('progress').map(({ progress }) => progress.tasks)).toEqual([
    { a: 'success' },
    { a: 'success', b: 'failed' },
  ]);
});
