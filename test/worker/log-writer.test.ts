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
