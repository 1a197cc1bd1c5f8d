import { expect, onTestFinished, test, vi } from 'vitest';
import { readLog } from '../../src/store/logs.js';
import { memoryStore } from '../../src/store/memory-store.js';
import { LogWriter } from '../../src/worker/log-writer.js';

const refOf = (position) => ({ dagId: 'd', logicalDate: 0, taskId: 't', item: `${position}`, rerun: 0, attempt: 1 });

test('what the store refuses is written by the next flush, even one that was asked for meanwhile', async () => {
  const store = memoryStore();
  vi.spyOn(store, 'put').mockRejectedValueOnce(new Error('503'));
  const onError = vi.fn();
  const writer = new LogWriter(store, refOf, onError);
  const lines = Array.from({ length: 20 }, (_, position) => `line ${position}\n`);
  lines.forEach((line, position) => writer.write(position, line));
  await Promise.all([writer.flush(), writer.flush()]);
  expect(await Promise.all(lines.map(async (_, position) => (await readLog(store, refOf(position))).text))).toEqual(
    lines,
  );
  expect(onError).toHaveBeenCalledOnce();
});

test('an hour of steady printing costs a billed store a few hundred writes, and loses no line', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const store = { ...memoryStore(), isBilledByRequest: true };
  const put = vi.spyOn(store, 'put');
  const writer = new LogWriter(store, refOf, vi.fn());
  for (let lines = 1; lines <= 7200; lines++) {
    writer.write(0, 'x\n');
    await vi.advanceTimersByTimeAsync(500);
    if (lines === 1) expect(put).toHaveBeenCalledOnce();
  }
  await writer.flush();
  expect(put.mock.calls.length).toBeLessThan(400);
  expect((await readLog(store, refOf(0))).text).toBe('x\n'.repeat(7200));
});

const MB = 1024 * 1024;
const rows = (count) => Array.from({ length: count }, (_, n) => `${n} é😀`.padEnd(997, '.') + '\n');

test.for([
  { name: 'flushed as it comes', every: 1000 },
  { name: 'flushed only at the end', every: Infinity },
])('a log past the limit keeps its start and its end, $name', async ({ every }) => {
  const store = memoryStore();
  const writer = new LogWriter(store, refOf, vi.fn());
  const lines = rows(20_000);
  for (const [at, line] of lines.entries()) {
    writer.write(0, line);
    if (at % every === 999) await writer.flush();
  }
  writer.note(0, 'Error: boom\n');
  await writer.close();
  const [start, end] = (await readLog(store, refOf(0))).text.split(
    /\n\[The log has reached 15 MB.*\n\[Lines are left out here.]\n/,
  );
  const all = `${lines.join('')}Error: boom\n`;
  expect([all.startsWith(start), all.endsWith(end)]).toEqual([true, true]);
  expect([start, end].map((text) => Math.round((10 * Buffer.byteLength(text)) / MB))).toEqual([150, 10]);
});

test('a log just under the limit is whole', async () => {
  const store = memoryStore();
  const writer = new LogWriter(store, refOf, vi.fn());
  const lines = rows(16_300);
  lines.forEach((line) => writer.write(0, line));
  await writer.close();
  const { text } = await readLog(store, refOf(0));
  expect(text.replace(/\n\[The log has reached.*\n/, '') === lines.join('')).toBe(true);
});

test('later checks of a sensor whose log is full add only their error', async () => {
  const store = memoryStore();
  const check = async (text, note?) => {
    const writer = new LogWriter(store, refOf, vi.fn());
    writer.write(0, text);
    if (note) writer.note(0, note);
    await writer.close();
    return (await readLog(store, refOf(0))).text;
  };
  const { length } = await check(rows(20_000).join(''));
  expect((await check('more\n', 'Error: boom\n')).slice(length)).toBe('Error: boom\n');
});

test.for([
  { name: 'a short one comes whole', count: 3, isMarked: false },
  { name: 'a long one says that lines were lost', count: 100, isMarked: true },
])('of logs that end while the store is unusable, $name', async ({ count, isMarked }) => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const store = memoryStore();
  const onError = vi.fn();
  const writer = new LogWriter(store, refOf, onError);
  writer.write(0, 'before\n');
  await writer.flush();
  const put = vi.spyOn(store, 'put').mockRejectedValue(new Error('503'));
  const lines = rows(count);
  lines.forEach((line) => writer.write(0, line));
  await writer.close();
  await vi.advanceTimersByTimeAsync(60_000);
  put.mockRestore();
  await vi.advanceTimersByTimeAsync(5000);
  const { text } = await readLog(store, refOf(0));
  expect(text.startsWith('before\n\n[Lines were lost here')).toBe(isMarked);
  expect(text.endsWith(lines.slice(-3).join(''))).toBe(true);
  expect(onError).toHaveBeenCalledOnce();
  expect(vi.getTimerCount()).toBe(0);
});

test('an attempt that starts again is divided, once, from what it had printed', async () => {
  const store = memoryStore();
  const first = new LogWriter(store, refOf, vi.fn());
  first.write(0, 'before');
  await first.flush();
  const second = new LogWriter(store, refOf, vi.fn(), () => true);
  for (const line of ['one\n', 'two\n']) {
    for (const position of [0, 1]) second.write(position, line);
    await second.flush();
  }
  expect((await readLog(store, refOf(0))).text).toMatch(/^before\n\[The attempt starts again here.*\]\none\ntwo\n$/);
  expect((await readLog(store, refOf(1))).text).toBe('one\ntwo\n');
});
