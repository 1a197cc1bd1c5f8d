import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { z } from 'zod';
import { secret, shell } from '../../src/index.js';
import { scratchFolder } from '../support/folder.js';
import { isRunning } from '../worker/processes.js';
import { perform } from './perform.js';

const program = (command, options = {}) => shell({ id: 'work', command, ...options });

test.concurrent('the output is the last line that is not blank, and everything printed is logged', async () => {
  const { output, log } = await perform(program(String.raw`echo first; echo warning >&2; printf 'last\r\n\n'`));
  expect(output).toEqual({ json: 'last' });
  expect(log.split(/\r?\n/).filter(Boolean).sort()).toEqual(['first', 'last', 'warning']);
  expect((await perform(program('true'))).output).toEqual({ json: '' });
});

test.concurrent('a script with CRLF line ends is not called missing', async () => {
  const cwd = scratchFolder({ 'job.sh': '#!/bin/sh\r\necho hi\r\n' });
  chmodSync(join(cwd, 'job.sh'), 0o755);
  expect((await perform(program(['./job.sh'], { cwd }))).error.message).toMatch(/#! line is missing.*CRLF/);
});

test.concurrent('with a schema, that line is JSON', async () => {
  const output = z.object({ rows: z.number() });
  expect((await perform(program(['echo', '{"rows": 2}'], { output }))).output).toEqual({ json: { rows: 2 } });
  expect((await perform(program(['echo', 'Done.'], { output }))).error.message).toMatch(/must be JSON. It was "Done."/);
});

test.concurrent('upstream values reach the program as they are, never as shell text', async () => {
  const value = `$(echo no); 'a b' * \`echo no\``;
  const inputs = { value: { json: value } };
  const asArgument = program(({ inputs }) => ['printf', '%s', inputs.value]);
  const asVariable = program('printf %s "$VALUE"', { env: ({ inputs }) => ({ VALUE: inputs.value }) });
  expect((await perform(asArgument, { inputs })).output).toEqual({ json: value });
  expect((await perform(asVariable, { inputs })).output).toEqual({ json: value });
  const asText = program(({ inputs }) => `echo ${inputs.value}`);
  expect((await perform(asText, { inputs })).error.message).toContain('must return an array');
});

test.concurrent('the program is told the interval, the ids and the attempt, and runs in its cwd', async () => {
  const cwd = scratchFolder();
  const names = ['INTERVAL_START', 'INTERVAL_END', 'DAG_ID', 'TASK_ID', 'ATTEMPT'].map((name) => `$TEMPODAG_${name}`);
  const { output } = await perform(program(`echo ${names.join(' ')} $(pwd)`, { cwd }), { instances: [{ attempt: 3 }] });
  expect(output.json).toBe(`2024-09-30T18:30:00.000Z 2024-10-01T18:30:00.000Z etl work 3 ${cwd}`);
});

test.concurrent.each([
  ['seq 1000 >&2; exit 3', {}, /^The command exited with status 3: 991\n(.*\n){8}1000$/],
  ['cat /no/such | gzip > /dev/null', {}, /status 1: cat: .*No such file/],
  ['cd /no/such\necho done', {}, /status 1: .*cd: .*No such file/],
  ['n=$(cd /no/such\nls)\necho done', {}, /status 1: .*cd: .*No such file/],
  ['yes | head -1', {}, /status 141\. .*pipe.*head/],
  ['true', { env: { PATH: '/no/such' } }, /runs with bash.*PATH.*array/],
  ['true', { env: () => ({ ROWS: [{}] }) }, /variable ROWS is of type object/],
  ['kill -9 $$', {}, /was ended by SIGKILL/],
  [['no-such-program'], {}, /"no-such-program" cannot start: this worker has no such program/],
  [['echo hi'], {}, /Make each argument an element of its own/],
  [['echo', '9007199254740993'], { output: z.number() }, /too many digits to keep/],
  [['true'], { cwd: '/no/such/folder' }, /its cwd \/no\/such\/folder does not exist/],
  [() => ['echo', undefined], {}, /Element 1 of the command is of type undefined/],
])('%s fails with the cause', async (command, options, message) => {
  expect((await perform(program(command, options))).error.message).toMatch(message);
});

test.concurrent('a secret split across two writes is masked in the log and the error', async () => {
  vi.stubEnv('SHELL_TOKEN', 'open-sesame');
  const command = 'printf "$T" | head -c 5 >&2; sleep 0.2; printf "$T" | tail -c 6 >&2; exit 1';
  const { log, error } = await perform(program(command, { env: { T: secret('SHELL_TOKEN') } }));
  expect(log).toBe('***');
  expect(error).toMatchObject({ message: 'The command exited with status 1: ***', details: { exitCode: 1 } });
});

test.concurrent('a cancel ends the whole tree, even what ignores SIGTERM or has left the group', async () => {
  const controller = new AbortController();
  let printed = '';
  const command = `(trap '' TERM; exec sleep 300) & echo $!; timeout 300 sleep 300 & echo $!; echo $$; wait`;
  const ended = perform(program(command), {}, { signal: controller.signal, log: (_, text) => (printed += text) });
  await vi.waitUntil(() => printed.split('\n').length === 4, 60_000);
  const pids = printed.trim().split('\n').map(Number);
  expect(pids.filter(isRunning)).toHaveLength(3);
  controller.abort();
  expect((await ended).outcomes).toEqual([]);
  await vi.waitUntil(() => !pids.some(isRunning), 60_000);
});

test.concurrent('a daemon that holds the pipes open does not hold up the task', async ({ onTestFinished }) => {
  const { output } = await perform(program('sleep 300 & echo $!'));
  onTestFinished(() => void process.kill(Number(output.json)));
  expect(isRunning(Number(output.json))).toBe(true);
});
