import { expect, test } from 'vitest';
import { formatBar } from '../../src/cli/format/backfill.js';
import { formatGaps } from '../../src/cli/format/overview.js';
import { failureHint, formatRun } from '../../src/cli/format/run.js';
import { showDate, showDuration } from '../../src/cli/format/time.js';
import { showProgress } from '../../src/cli/live.js';
import { describeChange } from '../../src/protocol/describe-change.js';

const at = (day: number, hour = 0) => new Date(Date.UTC(2024, 9, day, hour)).toISOString();
const day = (number: number) => ({ start: at(number), end: at(number + 1) });
const run = { dagId: 'a', kind: 'manual', state: 'failed', logicalDate: at(1), interval: day(1), timezone: 'UTC' };

test("users' text cannot steer the terminal or break a row", () => {
  const hostile = 'x\u001b[2J\u001b]0;title\u0007\u009b1m\r\n\u0008\u202ey';
  const items = [{ key: hostile, state: 'failed', attempts: 1, error: hostile }];
  const text = formatRun({
    ...run,
    error: hostile,
    tasks: { load: { state: 'failed', attempts: 1, error: hostile, items } },
  });
  expect(text.replaceAll('\n', '')).toMatch(/^[ -~]+$/);
  expect(text).toMatch(/^load\[x y\] +failed +1 +x y$/m);
});

test('a suggested command keeps an item key as one word', () => {
  const tasks = { match: { state: 'failed', items: [{ key: "it's $(x)", state: 'failed' }] } };
  expect(failureHint({ ...run, tasks })).toContain(String.raw`tempodag logs a 2024-10-01 'match[it'\''s $(x)]'`);
});

test('midnight is left out only where the day names one run', () => {
  expect(showDate(at(1), 'UTC', day(1))).toBe('2024-10-01');
  expect(showDate(at(1), 'UTC', { start: at(1), end: at(1, 1) })).toBe('2024-10-01 00:00');
  expect(showDate(at(1), 'Asia/Kolkata', day(1))).toBe('2024-10-01 05:30');
});

test.each([
  [340, '0.3s'],
  [9960, '10s'],
  [59_600, '1m'],
  [312_000, '5m 12s'],
  [3_601_000, '1h'],
  [273_600_000, '3d 4h'],
])('%i ms reads as %s', (ms, text) => expect(showDuration(ms)).toBe(text));

test('the history calls a DAG that was pruned retired, as deploy does', () => {
  expect(describeChange({ action: 'deploy', deployed: 'pruned', version: 'v' }, String)).toBe('retired, version v');
});

test('neighbouring gaps read as one stretch', () => {
  const text = formatGaps([day(1), day(2), day(3), day(7)], { dagId: 'a', timezone: 'UTC' });
  expect(text).toMatch(/^2024-10-01 +2024-10-03 +3\n2024-10-07 +2024-10-07 +1$/m);
  expect(text).toContain('tempodag backfill a --from 2024-10-01 --to 2024-10-07 --reprocess failed');
});

test("a backfill's bar gives the time left at its pace so far", () => {
  const backfill = { total: 40, succeeded: 9, failed: 1, cancelled: 0, running: 2, queued: 28, createdAt: at(1) };
  expect(formatBar(backfill, Date.parse(at(1)) + 60_000)).toBe(
    `${'█'.repeat(6)}${'░'.repeat(18)} 10/40  9 succeeded, 1 failed, 2 running, 28 queued, about 3m left`,
  );
});

test("a rerun's progress leaves out the results that it keeps", () => {
  const lines = [];
  const tasks = {
    kept: { state: 'success', attempts: 1, startedAt: at(2), endedAt: at(2, 1) },
    redone: { state: 'success', attempts: 2, startedAt: at(3), endedAt: at(3, 1) },
    going: { state: 'running', attempts: 2, startedAt: at(3, 1) },
  };
  showProgress({ animated: false, log: (line) => lines.push(line) }).run({ ...run, rerun: 1, startedAt: at(3), tasks });
  expect(lines.map((line) => line.split(':')[0])).toEqual(['redone', 'going']);
});

test('a task that will be retried says when', () => {
  const retryAt = new Date(Date.now() + 2.5 * 86_400_000 + 1_800_000).toISOString();
  const tasks = { load: { state: 'up_for_retry', attempts: 1, error: 'No such table.', retryAt } };
  expect(formatRun({ ...run, tasks })).toContain('next try in 2d 12h: No such table.');
});
