import { afterEach, expect, test, vi } from 'vitest';
import { performWork, UnknownWork } from '../../src/task-runtime/work.js';
import { defaultBody } from '../../src/task-runtime/webhook.js';
import { dag, secret, task, webhook } from '../../src/index.js';
import { memoryStore } from '../../src/store/memory-store.js';
import { deadAddress } from '../support/server.js';
import { startCollector } from '../worker/collector.js';

const ALERT = { dagId: 'etl', logicalDate: '2024-10-01T00:00:00.000Z', text: 'etl failed', tasks: {} };

function callBack(onFailure, callback = { name: 'onFailure' }, alert = {}) {
  const load = task({ id: 'load', inputs: { token: secret('TOKEN') }, onFailure, run() {} });
  const request = { type: 'callback', callback, alert: { ...ALERT, ...alert } };
  return performWork(dag({ id: 'etl', onFailure, tasks: [load] }), request, { store: memoryStore(), root: '/nowhere' });
}

afterEach(() => void vi.unstubAllEnvs());

test('a webhook posts the alert as JSON, with a link to the run', async () => {
  vi.stubEnv('TEMPODAG_UI_URL', undefined);
  const hook = await startCollector(204);
  await callBack(webhook(`${hook.url.replace('//', '//me:p%40ss@')}/hook`));
  expect(hook.requests).toMatchObject([
    {
      method: 'POST',
      url: '/hook',
      headers: { 'content-type': 'application/json', authorization: `Basic ${btoa('me:p@ss')}` },
      body: { dagId: 'etl', text: 'etl failed', link: 'http://localhost:8080/dags/etl/runs/2024-10-01T00:00:00.000Z' },
    },
  ]);
});

const PRIVATE = {
  params: { shop: 'private' },
  assetEvents: [{ data: 'private' }],
  details: 'private',
  tasks: { load: { state: 'success', output: 'private' } },
};

test('a webhook posts no outputs, params, events or details', async () => {
  const hook = await startCollector();
  const facts = { runId: 'etl/2024-10-01T00:00:00.000Z', state: 'failed', error: 'bad row', event: 'failure' };
  await callBack(webhook(hook.url), undefined, { ...facts, ...PRIVATE });
  expect(hook.requests[0].body).toMatchObject(facts);
  expect(JSON.stringify(hook.requests[0].body)).not.toContain('private');
});

test("a webhook's body is given the whole alert, and is posted instead", async () => {
  const hook = await startCollector();
  const body = async ({ params, tasks }) => ({ content: [params.shop, tasks.load.output] });
  await callBack(webhook(hook.url, { body }), undefined, PRIVATE);
  await callBack(webhook(hook.url, { body: ({ text }) => JSON.stringify({ text }) }));
  await expect(callBack(webhook(hook.url, { body() {} }))).rejects.toThrow('has a `body` that returned nothing');
  expect(hook.requests.map(({ body }) => body)).toEqual([{ content: ['private', 'private'] }, { text: 'etl failed' }]);
});

test("an error's text cannot mention a channel or hide a link", async () => {
  const hook = await startCollector();
  const error = '<!channel> & <https://a.example|b>';
  await callBack(webhook(hook.url), undefined, { text: error, error });
  expect(hook.requests[0].body).toMatchObject({ text: '&lt;!channel&gt; &amp; &lt;https://a.example|b&gt;', error });
});

test('Google Chat is sent only a text, with the link in it', () => {
  const alert = { ...ALERT, text: '<users/all> a & b', link: 'https://ui.example/run' };
  expect(defaultBody(alert, 'chat.googleapis.com')).toEqual({ text: '‹users/all› a & b\nhttps://ui.example/run' });
});

test.each([
  ['30', { retryAfter: 30_000 }],
  [new Date(Date.now() + 3_600_000).toUTCString(), { retryAfter: expect.closeTo(3_600_000, -6) }],
  ['soon', undefined],
])('a Retry-After is passed on (%#)', async (header, details) => {
  const hook = Object.assign(await startCollector(429), { headers: { 'retry-after': header } });
  expect((await callBack(webhook(hook.url)).catch(({ error }) => error)).details).toEqual(details);
});

test("a task's callback gets a link to the item, and no secret", async () => {
  vi.stubEnv('TEMPODAG_UI_URL', 'https://ui.example/');
  vi.stubEnv('TOKEN', 'hunter2');
  const callback = vi.fn();
  await callBack(callback, { name: 'onFailure', taskId: 'load' }, { task: 'load[a/b]', params: { key: 'hunter2' } });
  expect(callback.mock.lastCall[0]).toMatchObject({
    link: 'https://ui.example/dags/etl/runs/2024-10-01T00:00:00.000Z/tasks/load%5Ba%2Fb%5D',
    params: { key: '***' },
  });
});

test("a secret that is part of a task's id is masked in what the task said, and not in its id", async () => {
  vi.stubEnv('TOKEN', 'postgres');
  const callback = vi.fn();
  const said = (text) => ({ error: text, reason: text });
  const report = (text) => ({ state: 'failed', ...said(text), output: [text], items: [{ key: 'a', ...said(text) }] });
  await callBack(callback, undefined, { task: 'load_postgres', tasks: { load_postgres: report('postgres') } });
  expect(callback.mock.lastCall[0].tasks).toEqual({ load_postgres: report('***') });
});

test.each([
  ['answered 500 Internal Server Error', async () => (await startCollector(500)).url],
  ['answered 302 Found', async () => (await startCollector(302)).url],
  ['could not be reached (ECONNREFUSED)', async () => `http://${await deadAddress()}`],
  ['is not an http or https URL', async () => 'hooks'],
])('a webhook that %s fails, without showing its URL', async (problem, base) => {
  const url = `${await base()}/private-path`;
  vi.stubEnv('HOOK', url);
  await expect(callBack(webhook(secret('HOOK')))).rejects.toMatchObject({
    error: { message: `The webhook in the secret HOOK ${problem}.` },
  });
  expect(JSON.stringify(await callBack(webhook(url)).catch((error) => error))).toMatch(
    /^(?!.*private-path).*webhook at/,
  );
});

test("a callback's own error is masked", async () => {
  vi.stubEnv('TOKEN', 'hunter2');
  await expect(callBack(() => Promise.reject(new Error('bad hunter2')))).rejects.toThrow('bad ***');
});

test('a callback that this copy of the DAG lacks is handed back', async () => {
  await expect(callBack(undefined)).rejects.toThrow(UnknownWork);
});
