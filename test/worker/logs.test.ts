import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { describe, test } from 'vitest';
import { LIMITS } from '../../src/base/limits.js';
import { connectionStrings, encodings, randomSecrets } from '../task-runtime/encodings.js';
import { testServer } from '../support/server.js';
import { startCollector } from './collector.js';
import { projectOf } from './runs.js';

const TOKEN = 'tok-8f3a1c9e7b';
const [server, hook] = await Promise.all([testServer(), startCollector()]);
const project = await projectOf(
  server,
  `import { execSync } from 'node:child_process';
  import { randomBytes } from 'node:crypto';
  const one = (id, options) => dag({ id, tasks: [task({ id, ...options })] });
  const token = secret('TOKEN');
  const rows = task({ id: 'rows', run: () => Array.from({ length: 300 }, () => randomBytes(10_000).toString('hex')) });
  const sizes = task({ id: 'sizes', inputs: { row: each(rows) }, batch: 50, run: ({ inputs }) => inputs.row.slice(10_000) });
  export default [
    one('chatty', { inputs: { n: each([...Array(12).keys()]) }, async run({ inputs: { n }, log }) {
      record({ task: 'chatty' });
      log(n);
      while (records().filter(({ task }) => task === 'chatty').length < 12) await sleep(10);
      console.error(n);
      await new Promise((resolve) => setTimeout(() => process.stdout.write(n + '\\n', resolve), 5));
    } }),
    one('slow', { async run() { console.log('so far'); await gate('slow'); console.log('the end'); } }),
    one('inherits', { isolate: true, inputs: { token }, run: () => void execSync('echo got $TOKEN', { stdio: 'inherit' }) }),
    one('flood', { run() {
      for (let n = 0; n < 20; n++) console.log('é'.repeat(512 * 1024));
      console.log('the last row');
      throw new Error('after the flood');
    } }),
    one('failing', { retries: 1, retryDelay: '10ms', run({ attempt }): void {
      process.stdout.write('attempt ' + attempt);
      throw new Error('outer', { cause: new Error('inner') }); // the failing line
    } }),
    one('nosy', { run: () => (console.log(process.env.TOKEN), process.env.TOKEN) }),
    one('silent', { run: () => 1 }),
    dag({ id: 'checks', tasks: [sensor({ id: 'checks', every: '1s', run() {
      console.log('checking');
      record({ task: 'checks' });
      return records().filter(({ task }) => task === 'checks').length === 3;
    } })] }),
    dag({ id: 'large', tasks: [task({ id: 'total', inputs: { sizes }, run: ({ inputs }) => inputs.sizes.join('').length })] }),
    dag({ id: 'leaky', onFailure: webhook(secret('HOOK')), tasks: [
      task({ id: 'throws', inputs: { token }, run({ inputs }) {
        process.stdout.write(inputs.token.slice(0, 6));
        process.stdout.write(inputs.token.slice(6) + '\\n');
        throw Object.assign(new Error('denied: ' + inputs.token), { details: inputs });
      } }),
      task({ id: 'returns', inputs: { token }, run: ({ inputs }) => inputs }),
      task({ id: 'rejects', inputs: { token }, run: ({ inputs }) => void Promise.reject(new Error(inputs.token)) }),
      shell({ id: 'prints', env: { T: token }, command: 'echo $T >&2; exit 1' }),
    ] }),
  ];`,
  { env: { TOKEN }, files: { '.env': `HOOK=${hook.url}/hook-9d2f` } },
);
const worker = await project.worker();

async function finished(dagId: string) {
  const run = await project.begin(dagId);
  return { ...run, ...(await run.report()) };
}

/** A history as text, with its payloads decoded. */
function textOf(value: unknown): string {
  if (value instanceof Uint8Array)
    return String(value[0] === 0x1f && value[1] === 0x8b ? gunzipSync(value) : Buffer.from(value));
  return typeof value === 'object' && value ? Object.values(value).map(textOf).join('\n') : String(value);
}

describe.concurrent('a log', () => {
  test('holds only its own lines when tasks share a process', async ({ expect }) => {
    const { log } = await finished('chatty');
    expect(new Set(project.recordsOf('chatty').map(({ pid }) => pid)).size).toBeLessThan(12);
    for (let n = 0; n < 12; n++) expect(await log('chatty', { item: String(n) })).toBe(`${n}\n`.repeat(3));
  });

  test('can be read while its task runs, and is whole when the result is', async ({ expect }) => {
    const run = await project.begin('slow');
    await expect.poll(() => run.log('slow')).toBe('so far\n');
    project.open('slow');
    await run.handle.result();
    expect(await run.log('slow')).toBe('so far\nthe end\n');
  });

  test('has the output of a program that inherits stdout, masked', async ({ expect }) => {
    expect(await (await finished('inherits')).log('inherits')).toBe('got ***\n');
  });

  test('masks a secret there that was rotated while its process was warm', async ({ expect }) => {
    const rotating = await projectOf(
      server,
      `import { execFileSync } from 'node:child_process';
      const say = task({ id: 'say', inputs: { key: secret('KEY') },
        run: ({ inputs }) => (record({ pid: process.pid }), void execFileSync('echo', [inputs.key], { stdio: 'inherit' })) });
      export default dag({ id: 'rotating', tasks: [say] });`,
    );
    await rotating.worker();
    // Until a process has served twice.
    for (let n = 0; new Set(rotating.records().map(({ pid }) => pid)).size === n; n++) {
      rotating.write({ '.env': `KEY=key-number-${n}` });
      const run = await rotating.begin();
      await run.report();
      expect(await run.log('say')).toBe('***\n');
    }
  });

  test('is cut at its limit, and still ends with the error', async ({ expect }) => {
    const text = await (await finished('flood')).log('flood');
    expect(Math.abs(Buffer.byteLength(text) - LIMITS.logBytesPerAttempt)).toBeLessThan(500);
    expect(text).toContain('when the attempt ends.]\n[Lines are left out here.]\né');
    expect(text.slice(-500)).toMatch(/é\nthe last row\nError: after the flood\n +at /);
  });

  test("is one attempt's, and ends with a stack that points at the TypeScript line", async ({ expect }) => {
    const { log } = await finished('failing');
    const file = join(project.dags, 'pipeline.ts');
    const line =
      readFileSync(file, 'utf8')
        .split('\n')
        .findIndex((text) => text.includes('the failing line')) + 1;
    const frame = `    at run \\(${file}:${line}:\\d+\\)\n`;
    expect(await log('failing', { attempt: 2 })).toMatch(
      new RegExp(`^attempt 2\nError: outer\n${frame}Caused by: Error: inner\n${frame}$`),
    );
  });

  test("gathers all of a sensor's checks", async ({ expect }) => {
    expect(await (await finished('checks')).log('checks')).toBe('checking\n'.repeat(3));
  });

  test('is not written for a task that prints nothing', async ({ expect }) => {
    expect((await finished('silent')).state).toBe('success');
    expect(existsSync(join(project.context.store.ownLocation, 'dags/silent'))).toBe(false);
  });

  test("has no secret of another DAG's either", async ({ expect }) => {
    const { log, tasks } = await finished('nosy');
    expect(tasks.nosy.error).toContain('holds the secret TOKEN');
    expect(await log('nosy')).toMatch(/^\*\*\*\n/);
  });

  test('has no secret, and neither has history, the store or an alert', async ({ expect }) => {
    const { handle, log, tasks } = await finished('leaky');
    expect(Object.values(tasks).map(({ state }) => state)).toEqual(new Array(4).fill('failed'));
    expect(await log('throws')).toMatch(/^\*\*\*\nError: denied: \*\*\*\n/);
    const history = textOf(await handle.fetchHistory());
    expect(history).toContain('denied: ***');
    expect(hook.requests).toMatchObject([{ url: '/hook-9d2f', body: { event: 'failure' } }]);

    const entries = readdirSync(join(project.context.store.ownLocation, 'dags/leaky'), {
      recursive: true,
      withFileTypes: true,
    });
    const files = entries
      .filter((entry) => entry.isFile())
      .map(({ parentPath, name }) => readFileSync(join(parentPath, name)));
    for (const text of [history, textOf(files), JSON.stringify(hook.requests[0].body), worker.output.all]) {
      expect(text).not.toMatch(new RegExp(`${TOKEN}|hook-9d2f`));
    }
  });
});

test('random secrets, however they are written, reach no log, output, alert or history', async ({ expect }) => {
  const [plain, password] = randomSecrets(2);
  const logins = connectionStrings(password);
  const texts = encodings([plain, password]).map(({ text }) => text);
  const undeclared = { TEMPODAG_UI_TOKEN: 'ui-5f1c', LATER: 'later-77', AWS_SECRET_ACCESS_KEY: 'wJal/K7MDENG+bPxRfi' };
  const alerts = await startCollector();
  const leaky = await projectOf(
    server,
    `import { readFileSync } from 'node:fs';
    const texts = () => JSON.parse(readFileSync(new URL('../texts.json', import.meta.url), 'utf8'));
    const inputs = Object.fromEntries(${JSON.stringify(['PLAIN', ...logins.map((_, n) => `LOGIN_${n}`)])}.map((name) => [name, secret(name)]));
    const never = shell({ id: 'never', command: 'true', env: () => ({ A: secret('LATER') }) });
    export default dag({ id: 'random', onFailure: webhook('${alerts.url}', { body: (alert) => alert }), tasks: [
      task({ id: 'throws', inputs: { ...inputs, n: each([...texts().keys()]) }, batch: 100, run({ inputs: { n } }) {
        for (const character of texts()[n]) process.stdout.write(character);
        throw new Error(texts()[n]);
      } }),
      task({ id: 'returns', inputs: { n: each([...texts().keys()]) }, batch: 100, run: ({ inputs }) => texts()[inputs.n] }),
      shell({ id: 'dumps', command: 'env; printenv AWS_SECRET_ACCESS_KEY' }),
    ] });`,
    {
      env: { ...undeclared, PLAIN: plain, ...Object.fromEntries(logins.map((login, n) => [`LOGIN_${n}`, login])) },
      files: { 'texts.json': JSON.stringify(texts) },
    },
  );
  const { output } = await leaky.worker();
  const { handle, log, report } = await leaky.begin();
  const { tasks } = await report();
  expect(tasks.returns.items.map(({ state }) => state)).toEqual(texts.map(() => 'failed'));
  expect(await log('dumps')).toMatch(/^AWS_SECRET_ACCESS_KEY=\*\*\*$/m);
  expect(await log('dumps')).not.toMatch(/^(TEMPODAG_UI_TOKEN|LATER|PLAIN|LOGIN_\d+)=/m);

  const logs = await Promise.all(texts.map((_, n) => log('throws', { item: String(n) })));
  const places = [textOf(await handle.fetchHistory()), textOf(alerts.requests), textOf(tasks), textOf(logs)];
  for (const place of places) expect(place).toContain('***');
  const everything = [...places, await log('dumps'), output.all].join('\n');
  for (const text of [...texts, ...Object.values(undeclared)]) {
    expect(everything).not.toContain(text);
    expect(everything).not.toContain(JSON.stringify(text).slice(1, -1));
  }
});

test("a program's variables and folder are not those that another task left in its process", async ({ expect }) => {
  const sharing = await projectOf(
    server,
    `const moves = task({ id: 'moves', inputs: { n: each([1, 2, 3, 4, 5, 6]) }, run() {
      process.env.LEFT_BEHIND = 'yes';
      process.chdir('/');
      return process.pid;
    } });
    const looks = shell({ id: 'looks', inputs: { pid: each(moves) }, command: 'echo "$PPID [$LEFT_BEHIND] $(pwd)"' });
    export default dag({ id: 'sharing', tasks: [looks] });`,
  );
  await sharing.worker(['--concurrency', '1']);
  const { tasks } = await (await sharing.begin()).report();
  const seen = tasks.looks.output.filter((line) => tasks.moves.output.includes(parseInt(line)));
  expect(new Set(seen.map((line) => line.replace(/^\d+ /, '')))).toEqual(new Set([`[] ${sharing.dir}`]));
});

test('outputs far past what Temporal takes arrive as ordinary inputs', async ({ expect }) => {
  expect((await finished('large')).tasks.total.output).toBe(3_000_000);
});

test('the worker itself prints nothing about failed tasks', ({ expect }) => {
  expect(worker.output.all).toMatch(/^ready.*\n$/);
});
