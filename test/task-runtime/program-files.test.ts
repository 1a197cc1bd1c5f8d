import { existsSync } from 'node:fs';
import { describe, test, vi } from 'vitest';
import { z } from 'zod';
import { secret, shell, task } from '../../src/index.js';
import { scratchFolder } from '../support/folder.js';
import { perform } from './perform.js';

const ran = (command, options = {}, request = {}) => perform(shell({ id: 'work', command, ...options }), request);
const ids = Array.from({ length: 50_000 }, (_, index) => `id-${index}`);

describe.concurrent('a program', () => {
  test('reads its context from a file, which has no secret and is gone afterwards', async ({ expect }) => {
    vi.stubEnv('FILES_TOKEN', 'Quiet-Harbor-4821');
    const options = { inputs: { token: secret('FILES_TOKEN') }, output: z.any() };
    const command = 'echo "$TEMPODAG_CONTEXT"; cp "$TEMPODAG_CONTEXT" "$TEMPODAG_OUTPUT"';
    const request = { inputs: { ids: { json: ids }, skipped: {} }, inlineLimit: 1e7 };
    const { output, log } = await ran(command, options, request);
    expect(output.json).toEqual({
      inputs: { ids, skipped: null },
      interval: { start: '2024-10-01T00:00:00.000+05:30', end: '2024-10-02T00:00:00.000+05:30' },
      logicalDate: '2024-10-01T00:00:00.000+05:30',
      timezone: 'Asia/Kolkata',
      dagId: 'etl',
      runId: 'etl/2024-09-30T18:30:00.000Z',
      taskId: 'work',
      attempt: 1,
      rerun: 2,
      reason: 'rerun',
      parents: {},
      assetEvents: [],
      idempotencyKey: 'etl/2024-09-30T18:30:00.000Z/work',
    });
    expect(existsSync(log.trim())).toBe(false);
  });

  test.for([
    [String.raw`printf '\xef\xbb\xbf"a.csv"\r\n' > "$TEMPODAG_OUTPUT"; printf 'caf\xe9'`, 'a.csv'],
    [String.raw`printf '10%%\r50%%\r100%%\rout.csv'`, 'out.csv'],
    [String.raw`printf 'caf\xe9\n\xc3\xa0\n'`, 'à'],
    ['(while kill -0 $$ 2>/dev/null; do sleep 0.01; done; sleep 0.4; echo late) & echo own', 'own'],
  ])('%s gives %j', async ([command, json], { expect }) => {
    expect((await ran(command)).output).toEqual({ json });
  });

  test.for([
    [String.raw`printf 'caf\xe9\n'`, /last line .* is not UTF-8/],
    ['echo 3 > "$TEMPODAG_OUTPUT"', /not a string. Give the task an `output` schema/],
    ['echo a.csv > "$TEMPODAG_OUTPUT"', /TEMPODAG_OUTPUT must be JSON. It was "a.csv/],
    [': > "$TEMPODAG_OUTPUT"; echo a.csv', /must be JSON. It was ""/],
    [['echo', ids.join()], /too large.*TEMPODAG_CONTEXT/],
  ])('fails, and names the cause (%#)', async ([command, message], { expect }) => {
    expect((await ran(command)).error.message).toMatch(message);
  });

  test.for([
    ['grep -c idempotencyKey "$TEMPODAG_CONTEXT"', true],
    ['true && bash pay.sh', true],
    ['bash "pay all.sh"', true],
    [['bash', 'pay all.sh'], true],
    ['bash load.sh .', undefined],
  ])('%j has used its key: %s', async ([command, usedKey], { expect }) => {
    const pay = 'grep -c idempotencyKey "$TEMPODAG_CONTEXT"';
    const cwd = scratchFolder({ 'pay.sh': pay, 'pay all.sh': pay, 'load.sh': 'grep -c inputs "$TEMPODAG_CONTEXT"' });
    const { state, findings } = await ran(command, { cwd });
    expect([state, findings?.usedKey]).toEqual(['success', usedKey]);
  });

  test.for([
    [1, { state: 'success', output: { json: 'said' } }],
    [99, { state: 'skipped', reason: 'The command exited with status 99.' }],
    [2, { state: 'failed', retryable: false }],
    [3, { state: 'failed', retryable: true }],
  ])('with exitCodes, ends on status %i as it says', async ([status, outcome], { expect }) => {
    const exitCodes = { 1: 'success', 2: 'fail', 99: 'skip' };
    expect(await ran(`echo said; exit ${status}`, { exitCodes })).toMatchObject(outcome);
  });
});

test('an AggregateError shows all of its causes', async ({ expect }) => {
  const run = () => Promise.any([Promise.reject(new Error('no disk')), Promise.reject('no network')]);
  expect((await perform(task({ id: 't', run }))).error.message).toBe('All promises were rejected: no disk; no network');
});
