import { get } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { Validator } from '@seriousme/openapi-schema-validator';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { sharingListings } from '../../src/client/read/listing.js';
import { listDags } from '../../src/client/read/open-dag.js';
import { openContext } from '../../src/temporal/connect.js';
import { testClient } from '../support/client.js';
import { testProject } from '../support/project.js';
import { startUi } from '../../src/web/server.js';
import { testSite } from './site.js';

const DAGS = `
import { dag, each, params, pool, task } from 'tempodag';
import { gate } from 'records';
import { z } from 'zod';
const past = { schedule: '@daily', start: '2024-10-01', end: '2024-10-31' };

const keys = [...Array.from({ length: 29 }, (_, index) => 'shop' + index), '../a b/100%?'];
const match = task({
  id: 'match',
  batch: 10,
  inputs: { key: each(keys, { key: (key) => key }) },
  run: ({ inputs, log }) => {
    log('matching', inputs.key);
    if (inputs.key.includes('%')) throw new Error('odd name');
  },
});
const large = task({ id: 'large', run: () => 'x'.repeat(100_000) });
export const shops = dag({ id: 'shops', ...past, tasks: [match, large] });

const talk = task({ id: 'talk', run: async ({ log }) => { log('first'); await gate('talk'); log('second'); } });
export const talker = dag({ id: 'talker', ...past, tasks: [talk] });

const echo = task({ id: 'echo', inputs: { given: params(z.object({ n: z.number().default(1) })) }, run: ({ inputs }) => inputs.given.n });
export const plain = dag({ id: 'plain', ...past, tasks: [echo] });

const once = ({ rerun, inputs }) => { if (rerun === 0) throw new Error('no ' + (inputs.key ?? 'luck')); };
const [left, right] = [task({ id: 'left', inputs: { key: each(['a', 'b'], { key: (key) => key }) }, run: once }), task({ id: 'right', output: z.number().optional(), run: once })];
export const forked = dag({ id: 'forked', ...past, maxActiveRuns: 1, tasks: [task({ id: 'join', after: [left], inputs: { right }, run: () => {} })] });
export const pooled = dag({ id: 'pooled', ...past, tasks: [task({ id: 'hold', pool: pool('one', 1), inputs: { n: each([...Array(200).keys()]) }, run: ({ signal }) => gate('never', signal) })] });
`;

let site: Awaited<ReturnType<typeof testSite>>;
let url: string;

beforeAll(async () => {
  site = await testSite({ 'dags/all.ts': DAGS, 'dags/broken.ts': 'throw new Error("no such table");' });
  ({ url } = await site.serve());
  await site.run('shops', '2024-10-01');
});

/** A POST if there is a body. */
async function call(path: string, body?: unknown, { at = url, headers = {} } = {}) {
  const text = typeof body === 'string' ? body : JSON.stringify(body);
  const response = await fetch(`${at}/api${path}`, {
    method: text === undefined ? 'GET' : 'POST',
    body: text,
    headers,
  });
  return { status: response.status, body: await response.json() };
}

/** Unlike `fetch`, this sends the path and the Host header as they are given. */
const statusOf = (at: string, path: string, headers = {}) =>
  new Promise((resolve, reject) =>
    get(at, { path, headers }, (response) => resolve(response.resume().statusCode)).on('error', reject),
  );

const SHOPS = '/dags/shops/runs/2024-10-01';
const isPaused = async (dagId: string) => (await site.client.dag(dagId)).paused;

describe('reading', () => {
  test('a run is what the client gives', async () => {
    expect(await call(SHOPS)).toEqual({ status: 200, body: await site.client.status('shops', '2024-10-01') });
  });

  test('a glob chooses DAGs, and their runs', async () => {
    expect((await call('/dags?dagId=*s')).body).toMatchObject([{ dagId: 'shops' }]);
    expect((await call('/runs?dagId=sh*&date=2024-10-01')).body).toMatchObject([{ dagId: 'shops' }]);
  });

  test('the quick reads agree with the full ones', async () => {
    const [{ recentRuns, ...facts }] = (await call('/dags?dagId=shops')).body;
    const recent = recentRuns.map(({ logicalDate, state }) => ({ date: Date.parse(logicalDate), state }));
    expect((await call('/overview')).body).toContainEqual({ ...facts, recent });
    expect((await call('/runs?dagId=shops&times=false')).body).toEqual(recentRuns);
    expect(await call('/deploys?listed=true')).toEqual(await call('/deploys'));
  });

  test('health counts workers', async () => {
    expect(await call('/health')).toEqual({ status: 200, body: { status: 'ok', workers: 1 } });
  });

  test('faults are those of the last deploy, unless the caller knows better', async () => {
    expect((await call('/faults')).body).toMatchObject([{ cause: expect.stringContaining('no such table') }]);
    const live = await site.serve({ faults: () => [] });
    expect((await call('/faults', undefined, { at: live.url })).body).toEqual([]);
  });

  test('items come in pages, failures first, and can be filtered', async () => {
    const keys = async (query: string) => {
      const { body } = await call(`${SHOPS}/tasks/match?${query}`);
      return [body.itemsMatched, ...body.items.map((item: { key: string }) => item.key)];
    };
    expect(await keys('limit=2')).toEqual([30, '../a b/100%?', 'shop0']);
    expect(await keys('offset=28')).toEqual([30, 'shop27', 'shop28']);
    expect(await keys('state=Success&search=SHOP2&limit=2')).toEqual([10, 'shop2', 'shop20']);
  });

  test('a file that fails to load needs attention', async () => {
    const faults = (await call('/attention')).body.filter(({ kind }) => kind === 'fault');
    expect(faults).toMatchObject([{ message: expect.stringMatching(/broken\.ts failed to load.*no such table/) }]);
  });

  test('a pool counts the waiters that a run has yet to name, after its last named one', async () => {
    await site.client.trigger('pooled', { date: '2024-10-01' });
    await expect.poll(async () => (await call('/pools')).body).toMatchObject([{ holders: [{}], waiting: 199 }]);
    const [{ waiters }] = (await call('/pools')).body;
    expect(waiters.at(-1).more).toBe(199 - waiters.length);
    await site.client.cancel('pooled', '2024-10-01');
  });

  test('a large output has a route of its own', async () => {
    const { body } = await call(`${SHOPS}/tasks/large`);
    expect([body.output, body.outputBytes]).toEqual([undefined, 100_002]);
    expect((await call(`${SHOPS}/tasks/large/output`)).body).toHaveLength(100_000);
  });

  test('an item with any characters in its key has a log', async () => {
    const response = await fetch(`${url}/api${SHOPS}/tasks/${encodeURIComponent('match[../a b/100%?]')}/logs`);
    expect(response.headers.get('Content-Type')).toBe('text/plain; charset=utf-8');
    expect(await response.text()).toContain('matching ../a b/100%?');
  });

  test('a followed log arrives as it is written, and ends with the task', async () => {
    await site.client.trigger('talker', { date: '2024-10-01' });
    await expect.poll(() => call('/dags/talker/runs/2024-10-01/tasks/talk')).toMatchObject({ status: 200 });
    const response = await fetch(`${url}/api/dags/talker/runs/2024-10-01/tasks/talk/logs?follow=true`);
    let text = '';
    for await (const piece of response.body!.pipeThrough(new TextDecoderStream())) {
      text += piece;
      if (text.includes('first')) site.project.open('talk');
    }
    expect(text).toMatch(/first.*second/s);
  });

  test('an answer that has not changed is not sent again', async () => {
    const tag = (await fetch(`${url}/api${SHOPS}`)).headers.get('ETag');
    expect(await statusOf(url, `/api${SHOPS}`, { 'If-None-Match': tag })).toBe(304);
  });
});

describe('acting', () => {
  test('a trigger passes on its params', async () => {
    expect((await call('/dags/plain/trigger', { date: '2024-10-02', params: { n: 7 } })).status).toBe(200);
    expect((await site.client.wait('plain', '2024-10-02')).tasks.echo!.output).toBe(7);
  });

  test('previews say what cannot run and what would lack its input, and an earlier pass keeps its items', async () => {
    await site.run('forked', '2024-10-01');
    const dates = '2024-10-01';
    const rerun = await call('/dags/forked/rerun', { dates, tasks: ['left'], dryRun: true });
    expect(rerun.body.runs[0].blocked).toEqual([{ task: 'join', reason: expect.stringContaining('right') }]);

    await call('/dags/forked/rerun', { dates, tasks: ['left'] });
    await site.client.wait('forked', dates);
    const item = async (query: string) => (await call(`/dags/forked/runs/${dates}/tasks/left%5Bb%5D${query}`)).body;
    expect([await item('?rerun=0'), await item('')]).toMatchObject([
      { state: 'failed', error: 'no b' },
      { state: 'success' },
    ]);

    const mark = await call('/dags/forked/mark', { dates, tasks: ['right'], as: 'success', dryRun: true });
    expect(mark.body).toEqual({ count: 1, stops: 0, followers: ['join'], withoutInput: ['join'] });
    expect((await site.client.status('forked', dates)).tasks.right.state).toBe('failed');
  });

  test('a backfill that would run more than was seen is refused, and one that is sent twice counts once', async () => {
    const range = { from: '2024-10-10', to: '2024-10-11', maxActive: 8 };
    expect((await call('/dags/forked/backfills', { ...range, total: 1 })).body.error.message).toContain('now run 2');
    const send = () => call('/dags/forked/backfills', { ...range, total: 2 }, { headers: { 'Idempotency-Key': 'k' } });
    const [first, ...repeats] = [...(await Promise.all([send(), send()])), await send()];
    expect(repeats).toEqual([first, first]);
    expect(await site.client.backfills('forked')).toMatchObject([{ id: first.body.id, atOnce: 1 }]);
  });

  test('a backfill whose only run was cancelled has not failed', async () => {
    const { id } = await site.client.backfill('pooled', { from: '2024-10-02', to: '2024-10-02' });
    await site.client.cancel('pooled', '2024-10-02');
    expect((await site.client.waitForBackfill('pooled', id)).state).toBe('cancelled');
  });

  test('a body that does not give its length is read, up to the limit', async () => {
    const send = async (fields: object) => {
      const body = new Blob([JSON.stringify({ dates: '2024-10-01', dryRun: true, ...fields })]).stream();
      return (await fetch(`${url}/api/dags/shops/rerun`, { method: 'POST', body, duplex: 'half' })).status;
    };
    expect([await send({}), await send({ note: 'x'.repeat(1_100_000) })]).toEqual([200, 413]);
  });

  test('a mark records who made it', async () => {
    await call('/dags/plain/mark', { dates: '2024-10-03', as: 'success', by: 'Ada' });
    await expect.poll(async () => (await call('/dags/plain/runs/2024-10-03')).body.marked?.by).toBe('Ada');
  });

  test('a mark takes an output', async () => {
    await site.run('plain', '2024-10-09');
    await call('/dags/plain/mark', { dates: '2024-10-09', tasks: ['echo'], as: 'success', output: { rows: 3 } });
    expect((await site.client.wait('plain', '2024-10-09')).tasks.echo!.output).toEqual({ rows: 3 });
  });

  test('a grid that has been read before shows a task that was marked since', async () => {
    const states = async () => (await call('/dags/plain/grid?date=2024-10-04')).body[0].tasks;
    await site.run('plain', '2024-10-04');
    expect(await states()).toEqual({ echo: 'success' });
    await call('/dags/plain/mark', { dates: '2024-10-04', tasks: ['echo'], as: 'failed' });
    await expect.poll(states).toEqual({ echo: 'failed' });
  });

  test.each([
    ['/dags/plian', undefined, 404, 'plain'],
    [`${SHOPS}/tasks/mach/logs`, undefined, 404, 'match'],
    [`${SHOPS}/tasks/..%2F..%2Fpackage.json/logs`, undefined, 404, 'package.json'],
    ['/nothing', undefined, 404, 'GET /api/nothing'],
    ['/dags/plain/runs/01%2F10%2F2024', undefined, 400, '01/10/2024'],
    ['/dags?dagId=x*', undefined, 404, 'matches "x*"'],
    ['/runs?tag=none', undefined, 404, 'the tag "none"'],
    ['/runs?state=green', undefined, 400, 'query.state'],
    ['/dags/plain/grid?limit=5000', undefined, 400, 'query.limit'],
    [`${SHOPS}?rerun=`, undefined, 400, 'query.rerun'],
    ['/dags/plain/trigger', '{ "params": { "n": 9007199254740993 } }', 400, 'too many digits'],
    ['/dags/plain/trigger', '{ date', 400, 'not JSON'],
    ['/dags/plain/trigger', { params: { n: 'seven' } }, 400, 'number'],
    ['/dags/plain/backfills', { from: '2024-10-01', to: '2024-10-09', dryrun: true }, 400, 'dryrun'],
    ['/dags/plain/backfills?dryRun=true', { from: '2024-10-01', to: '2024-10-09' }, 400, 'JSON body'],
    ['/dags/plain/rerun', { dates: '2024-10-02', tasks: [] }, 400, 'body.tasks'],
    ['/dags/plain/trigger', { params: 'x'.repeat(1_100_000) }, 413, 'at most'],
  ])('case %#, %s, is refused with its cause', async (path, body, status, cause) => {
    expect(await call(path, body)).toMatchObject({
      status,
      body: { error: { message: expect.stringContaining(cause) } },
    });
  });
});

test('the OpenAPI document is valid, and has the fields that requests are checked for', async () => {
  const { body } = await call('/openapi.json');
  expect(await new Validator().validate(body)).toEqual({ valid: true });
  const { schema } = body.paths['/dags/{dag}/trigger'].post.requestBody.content['application/json'];
  expect(Object.keys(schema.properties).sort()).toEqual(['by', 'date', 'id', 'note', 'params']);
});

describe('safety', () => {
  test('it listens on loopback, and refuses another address without a token', async () => {
    expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
    for (const token of [undefined, '', ' \n']) {
      await expect(startUi({ client: site.client, port: 0, host: '0.0.0.0', token })).rejects.toThrow(/Set a token/);
    }
  });

  test("a link to Temporal's UI must be a whole URL", async () => {
    await expect(startUi({ client: site.client, port: 0, temporalUiUrl: 'localhost:8233' })).rejects.toThrow('http://');
  });

  test('a port that is taken is named', async () => {
    await expect(startUi({ client: site.client, port: Number(new URL(url).port) })).rejects.toThrow(/port is in use/);
  });

  test.each([
    ['localhost:9999', 200],
    ['[::1]:8080', 200],
    ['other.example', 403],
    ['127.0.0.1.other.example', 403],
  ])('Host %s gives %i', async (Host, status) => {
    expect(await statusOf(url, '/api/info', { Host })).toBe(status);
  });

  test.each(['https://other.example', 'http://127.0.0.1:1', 'null'])('a page at %s cannot act', async (Origin) => {
    const headers = { Origin, 'X-Forwarded-Host': 'other.example' };
    expect((await call('/dags/shops/pause', {}, { headers })).status).toBe(403);
    expect(await isPaused('shops')).toBe(false);
  });

  test('read-only refuses actions', async () => {
    const { url: at } = await site.serve({ readOnly: true });
    expect(await call('/dags/shops/pause', {}, { at })).toMatchObject({
      status: 403,
      body: { error: { code: 'read_only' } },
    });
    expect((await call('/dags/shops', undefined, { at })).body.paused).toBe(false);
  });

  test('with a token, all but health needs it, as a bearer or a cookie', async () => {
    const { url: at } = await site.serve({ token: 'open-sesame\n' });
    expect(await statusOf(at, '/api/health')).toBe(200);
    expect(await statusOf(at, '/api/dags')).toBe(401);
    expect(await statusOf(at, `/api${SHOPS}/tasks/large/logs`)).toBe(401);
    expect((await call('/dags/shops/pause', {}, { at })).status).toBe(401);
    expect(await statusOf(at, '/api/info', { Authorization: 'Bearer open' })).toBe(401);
    expect(await statusOf(at, '/api/info', { Authorization: 'bearer open-sesame' })).toBe(200);
    expect((await call('/session', { token: 'open' }, { at })).status).toBe(401);

    const session = await fetch(`${at}/api/session`, { method: 'POST', body: '{"token":" open-sesame "}' });
    const cookie = session.headers.get('Set-Cookie')!;
    expect(cookie).toMatch(/HttpOnly; SameSite=Strict/);
    expect(cookie).not.toContain('sesame');
    const headers = { Cookie: cookie.split(';')[0] };
    expect(await statusOf(at, '/api/info', headers)).toBe(200);

    const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 31 * 24 * 3600_000);
    const late = await call('/info', undefined, { at, headers }).finally(() => clock.mockRestore());
    expect(late).toMatchObject({ status: 401, body: { error: { message: expect.stringContaining('expired') } } });
  });

  test.each([
    [{ Host: 'dags.example' }, 200],
    [{ 'X-Forwarded-Host': 'dags.example' }, 200],
    [{ 'Sec-Fetch-Site': 'same-origin' }, 200],
    [{ Host: 'dags.example', 'Sec-Fetch-Site': 'same-site' }, 403],
    [{ Host: 'elsewhere.example' }, 403],
  ])('with a token, a page at dags.example behind a proxy that sends %o gives %i', async (headers, status) => {
    const { url: at } = await site.serve({ token: 't' });
    expect(
      await statusOf(at, '/api/info', { ...headers, Authorization: 'Bearer t', Origin: 'https://dags.example' }),
    ).toBe(status);
  });

  test('pages cannot be framed, and load only from this server', async () => {
    const { headers } = await fetch(`${url}${SHOPS}/tasks/match%5B100%25%5D`);
    expect(headers.get('Content-Type')).toContain('text/html');
    expect(headers.get('Content-Security-Policy')).toMatch(
      /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/,
    );
  });

  test.each(['/assets/..%2F..%2F..%2Fpackage.json', '/assets/%2e%2e%5c%2e%2e%5cpackage.json', '/assets/gone.js'])(
    '%s is not a file that it serves',
    async (path) => expect(await statusOf(url, path)).toBe(404),
  );
});

test('a listing that remembers the Schedules sees a pause, a new DAG and a deleted one', async ({ onTestFinished }) => {
  const ctx = await openContext(site.project.clientOptions);
  onTestFinished(() => ctx.close());
  const sharing = sharingListings(ctx, (list) => list(), 1);
  const isPausedInList = async (id: string) =>
    (await listDags(sharing)).find(({ ledger }) => ledger.dag.id === id)?.paused;
  expect(await isPausedInList('talker')).toBe(false);
  await site.client.pause('talker');
  expect(await isPausedInList('talker')).toBe(true);
  await site.client.resume('talker');
  expect(await isPausedInList('talker')).toBe(false);

  const text = `import { dag, task } from 'tempodag';
    export default dag({ id: 'added', tasks: [task({ id: 'one', run: () => {} })] });`;
  const other = testProject({ server: site.server, files: { 'dags/all.ts': text } });
  const client = await testClient(other);
  await client.deploy(other.dags);
  await expect.poll(() => isPausedInList('added')).toBe(false);
  await client.delete('added');
  await expect.poll(() => isPausedInList('added')).toBeUndefined();
});

test('a project with work and no worker needs attention, and its DAGs say so', async () => {
  await site.worker.kill('SIGTERM');
  await site.client.trigger('talker', { date: '2024-10-02' });
  await expect.poll(() => call('/health')).toMatchObject({ body: { workers: 0 } });
  expect((await call('/attention?dagId=talker')).body).toMatchObject([
    { kind: 'fault', message: expect.stringContaining('No worker') },
  ]);
  expect((await call('/dags/talker')).body.unserved.cause).toBe('no_worker');
});

test('once Temporal is gone, the API says so and the page still loads', async () => {
  await site.server.kill();
  const answers = await Promise.all(['/health', '/dags'].map((path) => call(path)));
  for (const answer of answers) expect(answer).toMatchObject({ status: 503, body: { error: { code: 'unreachable' } } });
  expect(await statusOf(url, '/')).toBe(200);
});

test('a client that is closed between two tries of a call fails that call, and not the process', async () => {
  const outcome = site.client.health().catch((error) => error);
  // The server is gone, so for two seconds the call is mostly waiting to be tried again.
  await sleep(300);
  await site.client.close();
  expect(await outcome).toBeInstanceOf(Error);
});
