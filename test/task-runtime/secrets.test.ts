import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { performWork } from '../../src/task-runtime/work.js';
import { dag, each, secret, skip, task } from '../../src/index.js';
import { memoryStore } from '../../src/store/memory-store.js';
import { scratchFolder } from '../support/folder.js';
import { perform } from './perform.js';

const TOKEN = 'hunter2 "p@ss/wörd"&\\';
const using = (run) => task({ id: 'work', inputs: { token: secret('TOKEN') }, run });

afterEach(() => void vi.unstubAllEnvs());

describe('a secret', () => {
  async function valueIn(root) {
    const run = vi.fn();
    const { error } = await perform(using(run), {}, { root });
    return error?.message ?? run.mock.lastCall[0].inputs.token;
  }

  test('comes from its variable, then its file, then .env, as editors save those', async () => {
    const root = scratchFolder({ '.env': '\uFEFFexport TOKEN = "from .env"\r\n', token: 'from a file \r\n' });
    vi.stubEnv('TOKEN', '');
    expect(await valueIn(root)).toBe('from .env');
    vi.stubEnv('TOKEN_FILE', join(root, 'token'));
    expect(await valueIn(root)).toBe('from a file');
    vi.stubEnv('TOKEN', 'from the variable');
    expect(await valueIn(root)).toBe('from the variable');
  });

  test.each([
    [{ '.env': 'TOKEN_FILE=keys/token', 'keys/token': 'beside .env\n' }, /^beside \.env$/],
    [{ '.env': 'OTHER=a#b\nTOKEN=word # a comment' }, /^word$/],
    [{ '.env': "TOKEN='pass#word'" }, /^pass#word$/],
    [{ '.env': 'TOKEN=pass#word' }, /^Cannot read the secret TOKEN.*put the value in quotes/],
    [{ '.env': 'TOKEN: pass#word' }, /put the value in quotes/],
    [{ '.env': "TOKEN='pass#word" }, /put the value in quotes/],
    [{ '.env': 'TOKEN_FILE=key#2', key: 'another key' }, /put the value in quotes/],
    [{ '.env': "TOKEN=old#word\nTOKEN='new#word'" }, /^new#word$/],
    [{ '.env': 'WORD=a\nTOKEN=db://app:${WORD}@host' }, /does not expand.*single quotes/],
    [{ '.env': 'WORD=a\nTOKEN="${WORD:-b}"' }, /does not expand/],
    [{ '.env': "TOKEN='${WORD}'" }, /^\$\{WORD\}$/],
    [{ '.env': 'TOKEN=pa$word' }, /^pa\$word$/],
    [{ '.env/pyvenv.cfg': '' }, /^The secret TOKEN is not set/],
  ])('is read whole or refused with %j', async (files, expected) => {
    vi.stubEnv('TOKEN', undefined);
    expect(await valueIn(scratchFolder(files))).toMatch(expected);
  });

  test.each(['.env', 'token'])('in a %s saved as UTF-16 is refused', async (file) => {
    vi.stubEnv('TOKEN', undefined);
    const root = scratchFolder({ '.env': 'TOKEN_FILE=token' });
    writeFileSync(join(root, file), '\uFEFFTOKEN=word\r\n', 'utf16le');
    expect(await valueIn(root)).toContain(`${file} must be saved as UTF-8`);
  });

  test('is refused if a line of UTF-16 was appended to .env, and its old value is not used', async () => {
    vi.stubEnv('TOKEN', undefined);
    const root = scratchFolder({ '.env': 'TOKEN=old\r\n' });
    appendFileSync(join(root, '.env'), 'TOKEN=new\r\n', 'utf16le');
    expect(await valueIn(root)).toMatch(/\.env must be saved as UTF-8 text, and line 2 /);
  });

  test('cannot be put into a template string', () => {
    expect(() => `curl -u me:${secret('TOKEN')}`).toThrow('Pass it whole');
  });

  test('of another DAG is masked, and fails an output, where a task finds it among its variables', async () => {
    vi.stubEnv('TOKEN', TOKEN);
    vi.stubEnv('USER_NAME', 'postgres');
    dag({
      id: 'other',
      tasks: [task({ id: 'other', inputs: { a: secret('TOKEN'), b: secret('USER_NAME') }, run() {} })],
    });
    const nosy = (name) => task({ id: 'nosy', run: ({ log }) => (log(process.env[name]), [process.env[name]]) });
    expect(await perform(nosy('TOKEN'))).toMatchObject({
      log: '***\n',
      error: { message: expect.stringContaining('output[0] holds the secret TOKEN') },
    });
    expect((await perform(nosy('USER_NAME'))).state).toBe('success');
  });

  test('that is missing fails the task, naming where it may go', async () => {
    vi.stubEnv('TOKEN', undefined);
    expect(await valueIn('/project')).toMatch(/secret TOKEN is not set.*TOKEN_FILE.*\/project\/\.env/);
    vi.stubEnv('TOKEN_FILE', '/no/such/file');
    expect(await valueIn('/project')).toMatch(/Cannot read the secret TOKEN from TOKEN_FILE.*\/no\/such\/file/);
  });

  test('is masked in the log, however it is encoded', async () => {
    vi.stubEnv('TOKEN', TOKEN);
    const { log } = await perform(
      using(({ inputs: { token }, log }) => {
        log(token, JSON.stringify(token), encodeURIComponent(token), `${new URLSearchParams({ token })}`, { token });
        log(Buffer.from(token).toString('base64url'), Object.assign(new URL('db://u@h'), { password: token }).href);
      }),
    );
    expect(log).toBe(`*** "***" *** token=*** { token: '***' }\n*** db://u:***@h\n`);
  });

  test("is masked in an error's message, stack, cause and details, and in a skip's reason", async () => {
    vi.stubEnv('TOKEN', TOKEN);
    const failed = await perform(
      using(({ inputs: { token } }) => {
        const cause = new Error(`${'x'.repeat(3995)}${token}`);
        throw Object.assign(new Error(`denied for ${token}`, { cause }), { details: { [token]: [token] } });
      }),
    );
    expect(failed.error).toMatchObject({ message: 'denied for ***', details: { '***': ['***'] } });
    expect(JSON.stringify(failed.error)).not.toContain('hunt');
    expect((await perform(using(({ inputs }) => skip(inputs.token)))).reason).toBe('***');
  });

  test('is masked for a task of the same DAG that prints its environment', async () => {
    vi.stubEnv('TOKEN', TOKEN);
    const nosy = task({ id: 'nosy', run: ({ log }) => log(process.env.TOKEN) });
    expect((await perform(nosy, {}, { others: [using(vi.fn())] })).log).toBe('***\n');
  });

  test.each([
    [(token) => ({ rows: [`Bearer ${token}`] }), 'output.rows[0]'],
    [(token) => JSON.stringify({ token }), 'output'],
    [(token) => ({ headers: { [token]: 1 } }), 'output.headers'],
  ])('in an output fails the task (%#)', async (make, path) => {
    vi.stubEnv('TOKEN', TOKEN);
    const { error } = await perform(using(({ inputs }) => make(inputs.token)));
    expect(error.message).toContain(`${path} holds the secret TOKEN`);
  });

  test('of a few characters fails only an output that is just that', async () => {
    vi.stubEnv('TOKEN', 'abc');
    expect((await perform(using(() => 'abcdef'))).state).toBe('success');
    expect((await perform(using(() => ['abc']))).state).toBe('failed');
  });

  test('is masked in the keys of items', async () => {
    vi.stubEnv('TOKEN', TOKEN);
    const inputs = { row: each(using(vi.fn()), { key: (row) => `${row}-${process.env.TOKEN}` }) };
    const etl = dag({ id: 'etl', tasks: [task({ id: 'match', inputs, run() {} })] });
    const request = { type: 'keys', dagId: 'etl', taskId: 'match', source: 0, list: { json: [1] } } as const;
    expect(await performWork(etl, request, { store: memoryStore(), root: '/nowhere' })).toEqual({ keys: ['1-***'] });
  });
});
