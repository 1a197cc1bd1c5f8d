import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isPortFree } from '../../src/server/ports.js';
import { descendantsOf, isAlive, type TestProcess } from '../support/process.js';
import { testProject } from '../support/project.js';
import { devPorts } from './dev-ports.js';

const { port, uiPort, flags } = await devPorts();
const dagFile = (id: string) => `import { dag, task } from 'tempodag';
  import { answer } from '../lib/answer.js';
  export default dag({ id: '${id}', tasks: [task({ id: 'tell', queue: 'special', run: () => [answer, process.env.TEMPODAG_UI_URL] })] });`;
const project = testProject({
  server: { address: `127.0.0.1:${port}` },
  files: { 'dags/first.ts': dagFile('first'), 'lib/answer.ts': 'export const answer = 1;' },
});
const answerOf = async (dagId: string) => (await project.json('trigger', dagId, '--wait')).tasks.tell.output[0];

let dev: TestProcess;
let url: string;

async function start(...more: string[]) {
  dev = project.start(['dev', ...flags, ...more]);
  [, url] = await dev.waitFor(/^ready.*?(http\S+)/m);
}

async function edit(files: Record<string, string>, outcome: RegExp) {
  const seen = dev.output.all.length;
  project.write(files);
  await expect.poll(() => dev.output.all.slice(seen)).toMatch(outcome);
  return dev.output.all.slice(seen);
}

test('serves every queue and its UI, but not that of Temporal', async () => {
  await start();
  expect(url).toContain(`:${uiPort}`);
  expect((await project.json('trigger', 'first', '--wait')).tasks.tell.output).toEqual([1, url]);
  expect(await (await fetch(`${url}/api/dags`)).json()).toMatchObject([{ dagId: 'first' }]);
  expect(await isPortFree(port + 1000)).toBe(true);
  expect(await (await fetch(`${url}/api/info`)).json()).not.toHaveProperty('temporalUiUrl');
  expect(existsSync(join(project.dir, '.tempodag', 'temporal.db'))).toBe(true);
});

test('a second one says which port or folder is taken', async () => {
  const refusal = async (...args: string[]) => {
    const { code, stderr } = await project.cli('dev', ...args);
    return `${code} ${stderr}`;
  };
  expect(await refusal('--port', '0', '--ui-port', String(uiPort))).toMatch(/^2 .*already in use.*--ui-port/);
  expect(await refusal('--port', String(port), '--ui-port', '0')).toMatch(/^2 .*already in use.*--port/);
  expect(await refusal('--port', '0', '--ui-port', '0')).toMatch(/^2 .*is in use.*--data/);
});

test('reloads when an imported file changes, and when a DAG file is added', async () => {
  await edit({ 'lib/answer.ts': 'export const answer = 2;' }, /^reloaded/m);
  expect(await answerOf('first')).toBe(2);
  expect(await edit({ 'dags/second.ts': dagFile('second') }, /^reloaded/m)).toContain('second: created');
});

test('shows a broken edit, and goes on with the last good code until it is mended', async () => {
  expect(await edit({ 'lib/answer.ts': 'export const answer = {{' }, /last good deploy/)).toContain('answer.ts');
  expect(await answerOf('second')).toBe(2);
  await edit({ 'lib/answer.ts': 'export const answer = 3;' }, /^reloaded/m);
  expect(await answerOf('second')).toBe(3);
});

test('reloads when a missing JSON import is created', async () => {
  await edit({ 'dags/second.ts': `import './settings.json';\n${dagFile('second')}` }, /last good deploy/);
  expect(await edit({ 'dags/settings.json': '{}' }, /^reloaded/m)).toContain('settings.json');
});

test('a file that never finishes loading is named, and holds back no edit to another', async () => {
  const stuck = `await new Promise(() => {});\n${dagFile('second')}`;
  expect(await edit({ 'dags/second.ts': stuck }, /^reloaded/m)).toMatch(/second\.ts: .*never settles/);
  const listing = dagFile('first').replace('tasks:', "files: ['sql/**'], tasks:").replace('[answer,', '[-answer,');
  expect(await edit({ 'dags/first.ts': listing, 'sql/a.sql': '' }, /^reloaded/m)).toContain('first: updated');
  expect([await answerOf('first'), await answerOf('second')]).toEqual([-3, 3]);
});

test('an edit does not wait for a load that is under way', async () => {
  const waiting = `console.log('waiting'); await new Promise(() => setInterval(() => {}, 1000));\n${dagFile('second')}`;
  await edit({ 'dags/second.ts': waiting }, /^waiting/m);
  expect(await edit({ 'dags/second.ts': dagFile('second') }, /^reloaded/m)).not.toContain('still awaits');
});

test("reloads when one of a DAG's `files` is changed or added", async () => {
  expect(await edit({ 'sql/a.sql': 'select 1' }, /^reloaded/m)).toContain('first: updated');
  expect(await edit({ 'sql/more/b.sql': 'select 2' }, /^reloaded/m)).toContain('first: updated');
});

test('retires a DAG whose file goes, and brings it back with the file', async () => {
  const second = async () => (await (await fetch(`${url}/api/dags/second`)).json()).retired;
  rmSync(join(project.dags, 'second.ts'));
  expect(await edit({}, /^reloaded/m)).toContain('second: retired');
  expect(await second()).toBe(true);
  await edit({ 'dags/second.ts': dagFile('second') }, /^reloaded/m);
  expect(await second()).toBe(false);
});

test('Ctrl-C leaves no process, and the runs are there after a restart', async () => {
  const started = descendantsOf(dev.pid);
  expect(await dev.interrupt()).toBe(0);
  expect(await isPortFree(port)).toBe(true);
  await expect.poll(() => started.filter(isAlive)).toEqual([]);
  await start('--with-temporal-ui');
  expect((await project.json('runs')).map(({ state }) => state)).toEqual(Array(6).fill('success'));
});

test("serves Temporal's UI when asked to, and links to it", async () => {
  const { temporalUiUrl } = await (await fetch(`${url}/api/info`)).json();
  expect(temporalUiUrl).toBe(`http://127.0.0.1:${port + 1000}`);
  expect(await (await fetch(`${temporalUiUrl}/api/v1/namespaces/default/workflows`)).text()).toContain('first/keeper');
});

test('kill -9 leaves no process either', async () => {
  const started = descendantsOf(dev.pid);
  expect(started.length).toBeGreaterThan(1);
  await dev.kill();
  await expect.poll(() => started.filter(isAlive)).toEqual([]);
});
