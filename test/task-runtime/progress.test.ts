import { describe, expect, test } from 'vitest';
import { LIMITS } from '../../src/base/limits.js';
import { dag, each, params, retryAfter, sensor, task } from '../../src/index.js';
import { simulate } from '../../src/testing/index.js';
import { z } from 'zod';

const ran = async (only) => (await simulate(dag({ id: 'd', tasks: [only] }))).tasks[only.id];
const nested = (depth) => JSON.parse('['.repeat(depth) + ']'.repeat(depth));

describe('saveProgress', () => {
  test("gives each item's next attempt its own last value, even one that was not awaited", async () => {
    const seen = [];
    const run = ({ inputs, attempt, progress, saveProgress }) => {
      seen.push([inputs.n, progress]);
      if (attempt === 1) for (const page of [1, 2]) saveProgress({ n: inputs.n, page });
      if (attempt < 3) throw new Error('again');
    };
    await ran(task({ id: 't', inputs: { n: each(['a', 'b']) }, batch: 2, retries: 2, run }));
    const of = (name) => seen.filter(([n]) => n === name).map(([, progress]) => progress);
    for (const n of ['a', 'b']) expect(of(n)).toEqual([undefined, { n, page: 2 }, { n, page: 2 }]);
  });

  test("carries over between a sensor's checks", async () => {
    const run = async ({ progress = 0, saveProgress }) => (await saveProgress(progress + 1), progress === 3 && 'three');
    expect(await ran(sensor({ id: 't', run }))).toMatchObject({ state: 'success', output: 'three' });
  });

  test.each([
    ['x'.repeat(LIMITS.progressBytes), /at most 16 KB/],
    [{ at: new Date(0) }, /progress\.at is a Date/],
  ])('refuses what it cannot keep', async (value, error) => {
    expect((await ran(task({ id: 't', run: ({ saveProgress }) => saveProgress(value) }))).error).toMatch(error);
  });
});

describe('retryAfter', () => {
  test('starts the same attempt again after the pause, with no retry', async () => {
    const run = async ({ progress = 0, saveProgress, attempt }) => {
      await saveProgress(progress + 1);
      return progress < 3 ? retryAfter('2h') : attempt;
    };
    const report = await ran(task({ id: 't', retries: 0, run }));
    expect(report).toMatchObject({ state: 'success', attempts: 1, output: 1 });
    expect(Date.parse(report.endedAt) - Date.parse(report.startedAt)).toBe(6 * 3_600_000);
  });

  test('counts as a failure past its limit', async () => {
    let calls = 0;
    const report = await ran(task({ id: 't', retries: 1, run: () => (calls++, retryAfter('1s')) }));
    expect(report).toMatchObject({ state: 'failed', attempts: 2, error: expect.stringContaining('more than 100') });
    expect(calls).toBe(LIMITS.retryAfters + 2);
  });

  test('names what is wrong with a pause', async () => {
    expect((await ran(task({ id: 't', run: () => retryAfter('120') }))).error).toMatch(/has no unit/);
  });
});

describe('nesting', () => {
  test('an output may be as deep as the limit, and no deeper', async () => {
    expect((await ran(task({ id: 't', run: () => nested(LIMITS.jsonDepth) }))).state).toBe('success');
    for (const depth of [LIMITS.jsonDepth + 1, 40_000]) {
      expect((await ran(task({ id: 't', run: () => nested(depth) }))).error).toMatch(/nested at most 200 levels/);
    }
  });

  test('params that are too deep are refused', async () => {
    const reader = task({ id: 't', inputs: { p: params(z.object({ a: z.any().optional() })) }, run() {} });
    await expect(simulate(dag({ id: 'd', tasks: [reader] }), { params: { a: nested(40_000) } })).rejects.toThrow(
      /nested at most 200 levels/,
    );
  });
});
