import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { migrateRecord, nextWake } from '../../src/core/run/index.js';
import { resumeRun } from '../../src/core/run/run.js';
import { dag, each, params, task, when } from '../../src/index.js';
import { readBuild } from '../../src/protocol/build.js';
import { isOlder } from '../../src/protocol/fit.js';
import { wiringsOf } from '../../src/protocol/wiring.js';
import { drive, Driver, mark, ok, plan, step, T0 } from '../core/run/driver.js';
import { codeOf, serve } from './fleet.js';

const MINUTE = 60_000;
const [a, b] = [step('a'), step('b')];

describe("a task's wiring", () => {
  const differs = async (...both) => {
    const [before, after] = await Promise.all(both.map((options) => plan([step('x', options)])));
    return wiringsOf(before).get('x') !== wiringsOf(after).get('x');
  };

  test.each([
    ['an input is renamed', { inputs: { a } }, { inputs: { rows: a } }],
    ['it gains an input', { inputs: { a } }, { inputs: { a, b } }],
    ['two inputs swap', { inputs: { a, b } }, { inputs: { a: b, b: a } }],
    ['it is mapped', { inputs: { a } }, { inputs: { a: each(a) } }],
    ['its source is mapped', { inputs: { a } }, { inputs: { a: step('a', { after: [each([1])] }) } }],
    ['its literals change shape', { inputs: { a: each(['eu']) } }, { inputs: { a: each([{ region: 'eu' }]) } }],
    ['an input can no longer be missing', { inputs: { a }, rule: 'all_done' }, { inputs: { a } }],
  ])('changes when %s', async (_, before, after) => expect(await differs(before, after)).toBe(true));

  test.each([
    ['its inputs are reordered', { inputs: { a, b } }, { inputs: { b, a } }],
    ['its policy changes', { inputs: { a } }, { inputs: { a }, retries: 3, after: [b] }],
    ['its list gets longer', { inputs: { a: each(['eu']) } }, { inputs: { a: each(['eu', 'us']) } }],
  ])('stays when %s', async (_, before, after) => expect(await differs(before, after)).toBe(false));

  test("changes with the values that a branch's children look for", async () => {
    const [before, after] = await Promise.all(
      ['full', 'FULL'].map((value) => plan([step('x', { after: [when(a, value)] })])),
    );
    expect(wiringsOf(before).get('a')).not.toBe(wiringsOf(after).get('a'));
  });
});

test.each([
  ['v1', 'v2', ['v2', 'v1'], true],
  ['v2', 'v1', ['v2', 'v1'], false],
  ['v1', 'v2', ['v1', 'v2'], false],
  ['v2', 'v1', ['v1', 'v2'], true],
  ['v3', 'v2', ['v2', 'v1'], false],
  ['v1', 'v2', ['v1'], true],
])(
  'whether %s is older than a run of %s, when the deploys are %j, newest first: %s',
  (own, version, order, expected) => {
    const deploys = order.map((deployed, position) => ({ version: deployed, at: 10 - position }));
    const deployedAt = order.includes(version) ? 1 : 11;
    expect(isOlder(own, { version, deployedAt, wiring: '' }, deploys)).toBe(expected);
  },
);

describe('a stored output', () => {
  const pipeline = ([output, value], read = (source) => source, more = {}) => {
    const make = task({ id: 'make', output, run: () => value, ...more });
    return dag({ id: 'demo', tasks: [task({ id: 'use', inputs: { made: read(make) }, run() {} })] });
  };

  async function isRefused(before, after, { fromFormat1 = false } = {}) {
    const [old, next] = [await codeOf(before, 'old'), await codeOf(after, 'new')];
    const driver = new Driver(old.plan);
    const first = () => [...driver.flight.values()][0];
    while (first().request.taskId === 'make') await serve(driver, first(), old);
    if (fromFormat1) {
      driver.settle(first(), { stopped: 'draining' });
      const { record } = driver;
      const tasks = [{ ...record.tasks[0], origin: undefined, version: undefined }, { state: 'pending' as const }];
      driver.flight.clear();
      driver.run = resumeRun(migrateRecord({ ...record, format: 1, jobs: {}, tasks }), T0);
      driver.pump();
    }
    await serve(driver, first(), next);
    return driver.run.pass.tasks[1].refusal?.misfit.cause === 'reshaped';
  }

  const rows = [z.object({ rows: z.number() }), { rows: 1 }];
  const count = [z.object({ count: z.number() }), { count: 1 }];
  const converted = () => [z.string().transform(Number), '3'];
  const optional = (name) => [
    z.object({ amount: z.number(), [name]: z.number().optional() }),
    { amount: 1, [name]: 1 },
  ];
  const byHelper = (field, then = (schema) => schema) => {
    const read = (text) => ({ [field]: Number(text) });
    return [then(z.string().transform((text) => read(text))), '3'];
  };
  const piped = (field) => byHelper(field, (schema) => schema.pipe(z.object({ [field]: z.number() })));
  const inline = () => [z.string().transform((text) => ({ rows: Number(text) })), '3'];
  const listOf = ([schema, value]) => [z.array(schema).min(2), [value, value]];

  test.each([
    ['a field is renamed', rows, count, true],
    ['a field is added with a default', rows, [rows[0].extend({ fee: z.number().default(0) }), {}], true],
    ['a field would be coerced', rows, [z.object({ rows: z.coerce.string() }), {}], true],
    ['an optional field is added', rows, [rows[0].extend({ fee: z.number().optional() }), {}], false],
    ['a field is dropped', rows, [z.object({}), {}], false],
    ['an optional field is renamed', optional('discount'), optional('rebate'), true],
    ['a helper of its transform renames a field', byHelper('rows'), byHelper('total'), true],
    ['the same, with a schema for the result', piped('rows'), piped('total'), true],
    ['the schema for that result stays', piped('rows'), piped('rows'), false],
    ['its transform spells the same fields', inline(), inline(), false],
    ['its schema converts as it did', converted(), converted(), false],
    ['its schema converts to something else', converted(), [z.string().transform((text) => [text]), '3'], true],
  ])('when %s', async (_, before, after, expected) => {
    expect(await isRefused(pipeline(before), pipeline(after))).toBe(expected);
  });

  test.each([
    ['in a list of tasks', (shape) => pipeline(shape, (source) => [source])],
    ['of a mapped task', (shape) => pipeline(shape, undefined, { after: [each([1, 2])] })],
    ['that is mapped over', (shape) => pipeline(listOf(shape), each)],
    ['that gives keys', (shape) => pipeline(listOf(shape), (source) => each(source, { key: (_, index) => index }))],
  ])('%s is checked too', async (_, make) => {
    expect([await isRefused(make(rows), make(count)), await isRefused(make(rows), make(rows))]).toEqual([true, false]);
  });

  test.each([
    [rows, rows, false],
    [converted(), converted(), false],
    [rows, count, true],
  ])('of format 1 is checked where it can be (%#)', async (before, after, expected) => {
    expect(await isRefused(pipeline(before), pipeline(after), { fromFormat1: true })).toBe(expected);
  });
});

test.each([
  ['rows', { state: 'success', output: 14 }],
  ['count', { state: 'failed', error: expect.stringContaining('params.rows: no schema has this name') }],
])('a run that was given rows meets code whose param is %s', async (name, expected) => {
  const codeWith = (param, version) => {
    const inputs = { given: params(z.object({ [param]: z.number().default(5) })) };
    const double = task({ id: 'double', inputs, run: ({ inputs }) => inputs.given[param] * 2 });
    const other = task({
      id: 'other',
      after: [double],
      inputs: { given: params(z.object({ eu: z.boolean() })) },
      run() {},
    });
    return codeOf(dag({ id: 'demo', tasks: [other] }), version);
  };
  const driver = new Driver((await codeWith('rows', 'old')).plan, { params: { rows: 7, eu: true } });
  await serve(driver, driver.work('double'), await codeWith(name, 'new'));
  expect(driver.report().tasks.double).toMatchObject(expected);
});

describe('a task that is handed back', () => {
  const refuse = (driver, cause) =>
    driver.settle(driver.work('x'), {
      stopped: 'unknown_task',
      result: { outcomes: [], misfit: { cause, version: 'v2' } },
    });

  test.each([
    ['removed', 2],
    ['older', 10],
  ])('as %s fails its run after %i minutes, whatever its retries and allowFailure', async (cause, minutes) => {
    const driver = await drive([step('x', { retries: 5, allowFailure: true })], { onFailure() {} });
    expect(refuse(driver, cause).ask('why').why.message).toContain(`a grace of ${minutes}m`);
    while (driver.states.x !== 'failed') {
      driver.sleep();
      refuse(driver, cause);
    }
    expect(Math.floor((driver.now - T0) / MINUTE)).toBe(minutes);
    expect(driver.report()).toMatchObject({ state: 'failed', tasks: { x: { attempts: 0 } } });
    for (const text of [driver.alerts[0].text, driver.ask('why').why.message]) expect(text).toContain('--failed`');
  });

  test('keeps its grace through a time with no worker', async () => {
    const driver = refuse(await drive([step('x')]), 'removed');
    driver.sleep();
    driver.now += 60 * MINUTE;
    expect(refuse(driver, 'removed').states.x).toBe('queued');
    expect(nextWake(driver.run)).toBeGreaterThan(driver.now);
  });
});

test('a task does not get one value where its source has since been mapped', async () => {
  const planWith = (source) => plan([step('x', { inputs: { source } })]);
  const [before, after] = [await planWith(a), await planWith(step('a', { after: [each([1, 2])] }))];
  const moved = new Driver(before).finish({ a: ok(1) }).again(['x'], {}, after);
  expect(moved.report().tasks.x).toMatchObject({
    state: 'failed',
    error: expect.stringContaining('before it was mapped'),
  });
  expect(moved.again([], { failed: true }).finish().started).toEqual(['a[0]', 'a[1]', 'x']);
});

describe('a build', () => {
  const pinned = async (build) => ({ ...(await plan([a, step('x', { after: [a] })])), build });

  test('is kept until a rerun, even of the same version, and a mark of an ended run takes the latest', async () => {
    const driver = new Driver(await pinned('v1'));
    expect(driver.work('a').build).toBe('v1');
    driver
      .end('a')
      .rerun(['x'], {}, await pinned('v2'))
      .stop('x', 'aborted');
    expect(driver.work('x').build).toBe('v2');

    const failed = new Driver(await pinned('v1')).finish({ a: { state: 'failed', error: { name: 'E', message: '' } } });
    expect(failed.nextPass(mark(['a'], 'success'), await pinned('v2')).work('x').build).toBe('v2');
  });

  test('that stays missing fails the tasks that wait for it', async () => {
    const driver = new Driver(await pinned('v1'));
    const states = ['v0', 'v1', 'v1', 'v1'].map((build) => {
      driver.now += MINUTE;
      return driver.apply({ type: 'build_missing', build }).states.a;
    });
    expect(states).toEqual(['running', 'running', 'running', 'failed']);
    expect(driver.stop('a', 'aborted').ask('why').why.message).toMatch(/no worker of the build "v1".*--failed/);
  });

  test('is read as it is typed', () => {
    expect([' v1\r\n', '', undefined, 'shop:2024-10/1'].map(readBuild)).toEqual([
      'v1',
      undefined,
      undefined,
      'shop:2024-10/1',
    ]);
    expect(() => readBuild('two words')).toThrow('"two words" is not a valid build');
  });
});
