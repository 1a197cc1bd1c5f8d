import { createHash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { appendLog, readFormat1Log, readLog } from '../../src/store/logs.js';
import { memoryStore } from '../../src/store/memory-store.js';
import { namespaceStore } from '../../src/store/namespace-store.js';
import { openStore } from '../../src/store/open.js';
import { removeDag } from '../../src/store/remove.js';
import type { Store } from '../../src/store/store.js';
import { resolveInput, saveDocument } from '../../src/store/values.js';
import { scratchFolder } from '../support/folder.js';
import { deadAddress } from '../support/server.js';
import { startMinio } from './minio.js';

const s3 = await startMinio('pipelines');
const ref = { dagId: 'etl', logicalDate: 0, taskId: 'load', rerun: 0, attempt: 1 };

async function keysIn(store: Store, folder = 'v1') {
  const keys = [];
  for await (const { key } of store.list(folder)) keys.push(key);
  return keys.sort();
}

describe.each([
  ['a folder', () => openStore(join(scratchFolder(), 'my store'), '/nowhere')],
  ['memory', memoryStore],
  ['S3', () => openStore(`s3://pipelines/team/${randomUUID()}/`, '/nowhere')],
])('a store in %s', (_, open) => {
  test('gives back what was put last, and nothing once that is deleted', async () => {
    const store = open();
    expect(await store.get('v1/a')).toBeUndefined();
    await store.put('v1/a', 'first');
    await store.put('v1/a', Buffer.from([0, 255]));
    expect(await store.get('v1/a')).toEqual(Buffer.from([0, 255]));
    await store.delete(['v1/a', 'v1/never']);
    expect(await store.get('v1/a')).toBeUndefined();
  });

  test('lists a folder with sizes and times, but not one whose name merely starts the same', async () => {
    const store = open();
    expect(await keysIn(store)).toEqual([]);
    for (const key of ['v1/a/%2f!x~', 'v1/a/b/c', 'v1/ab/c']) await store.put(key, 'é');
    expect(await keysIn(store, 'v1/a')).toEqual(['v1/a/%2f!x~', 'v1/a/b/c']);
    for await (const entry of store.list('v1')) {
      expect(entry.bytes).toBe(2);
      expect(Math.abs(entry.modifiedAt - Date.now())).toBeLessThan(60_000);
    }
  });

  test('never shows a reader half of a write', async () => {
    const store = open();
    const versions = ['a', 'b', 'c', 'd'].map((letter) => Buffer.alloc(2_000_000, letter));
    await store.put('v1/a', versions[0]);
    let writing = true;
    const writes = Promise.all(versions.map((data) => store.put('v1/a', data))).finally(() => (writing = false));
    do {
      const data = await store.get('v1/a');
      expect(versions.some((version) => version.equals(data))).toBe(true);
    } while (writing);
    await writes;
  });

  test.each(['../outside', 'v1/../../outside', '/etc/passwd', 'v1//a', 'v1\\..\\a', 'v1/.', '', 'a\0b'])(
    'refuses the key %j',
    async (key) => {
      const store = open();
      for (const use of [store.get(key), store.put(key, 'x'), store.delete([key]), keysIn(store, key)].map((call) =>
        call.catch((error) => error),
      )) {
        expect(await use).toMatchObject({ code: 'bad_input' });
      }
    },
  );

  test('keeps a log for each task and item, whatever their names hold', async () => {
    const store = open();
    const names = [
      '..',
      '.',
      '../../x',
      'a/b',
      'a%2fb',
      'A',
      'a',
      '!a',
      '',
      ' ',
      '日本',
      'x'.repeat(999),
      'x'.repeat(998),
    ];
    const refs = [
      ref,
      ...names.flatMap((name) => [
        { ...ref, taskId: name },
        { ...ref, item: name },
      ]),
    ];
    for (const [index, each] of refs.entries()) await appendLog(store, each, () => `log ${index}`);
    for (const [index, each] of refs.entries()) expect((await readLog(store, each)).text).toBe(`log ${index}`);
    const keys = await keysIn(store, 'dags/etl');
    expect(new Set(keys.map((key) => key.toLowerCase())).size).toBe(refs.length);
  });

  test('lets a reader follow a log across its parts, with no character split', async () => {
    const store = open();
    let cursor = 0;
    expect(await readLog(store, ref)).toEqual({ text: '', cursor });
    const writes = ['x'.repeat(256 * 1024), 'start\n', '€'.repeat(200_000), 'end\n'];
    for (const text of writes) {
      const size = await appendLog(store, ref, () => text);
      const read = await readLog(store, ref, cursor);
      expect(read).toEqual({ text, cursor: size });
      cursor = read.cursor;
    }
    expect((await readLog(store, ref)).text).toBe(writes.join(''));
  });

  test("removes one DAG's logs and outputs, and no other's", async () => {
    const store = open();
    await saveDocument(store, 'etl/1970-01-01T00:00:00.000Z', '[1]');
    await appendLog(store, ref, () => 'gone');
    await appendLog(store, { ...ref, dagId: 'etl2' }, () => 'kept');
    await removeDag(store, 'etl');
    expect(await keysIn(store, 'dags')).toEqual([expect.stringContaining('/etl2/')]);
  });

  test("lets a namespace read what format 1 wrote, and remove it only once it is in the namespace's folder", async () => {
    const whole = open();
    const [mine, theirs] = ['mine', 'theirs'].map((id) => namespaceStore(whole, id));
    const key = 'v1/dags/etl/1970-01-01!t00%3a00%3a00.000!z/logs/load/0-1-0.log';
    await whole.put(key, 'began\n');
    await appendLog(mine, ref, () => 'went on\n');
    expect([(await readFormat1Log(mine, ref)).text, (await readLog(mine, ref)).text]).toEqual(['began\n', 'went on\n']);
    expect([await removeDag(theirs, 'etl'), await removeDag(mine, 'etl'), await mine.countUnowned()]).toEqual([
      0, 1, 1,
    ]);

    await whole.put(`v2/mine/${key}`, await whole.get(key));
    await whole.delete([key]);
    expect([String(await mine.get(key)), await theirs.get(key)]).toEqual(['began\n', undefined]);
    expect([await removeDag(theirs, 'etl'), await removeDag(mine, 'etl')]).toEqual([0, 1]);
    await expect(mine.put('../theirs/a', 'x')).rejects.toMatchObject({ code: 'bad_input' });
  });
});

describe('S3', () => {
  test('keeps entries below its prefix, and lists and deletes more than a page of them', async () => {
    const store = openStore('s3://pipelines/many', '/nowhere');
    const keys = Array.from({ length: 1010 }, (_, index) => `v1/${index}`);
    for (let from = 0; from < keys.length; from += 25) {
      await Promise.all(keys.slice(from, from + 25).map((key) => store.put(key, 'x')));
    }
    expect((await s3.headObject({ Bucket: 'pipelines', Key: 'many/v1/7' })).ContentLength).toBe(1);
    expect(await keysIn(store)).toEqual(keys.toSorted());
    await store.delete(keys);
    expect(await keysIn(store)).toEqual([]);
  });

  test('names a bucket that does not exist, and does not take it for an empty one', async () => {
    await expect(openStore('s3://missing', '/nowhere').get('v1/a')).rejects.toMatchObject({
      code: 'unreachable',
      message: expect.stringMatching(/s3:\/\/missing: .*does not exist/),
    });
  });

  test('does not time out writes for want of a connection, when many tasks write to a slow server', async () => {
    // It answers none until all have come.
    const waiting = [];
    const slow = createServer((_, response) => waiting.push(response) === 100 && waiting.forEach((one) => one.end()));
    await once(slow.listen(0, '127.0.0.1'), 'listening');
    const endpoint = process.env.AWS_ENDPOINT_URL_S3;
    onTestFinished(() => void (vi.stubEnv('AWS_ENDPOINT_URL_S3', endpoint), slow.close().closeAllConnections()));
    vi.stubEnv('AWS_ENDPOINT_URL_S3', `http://127.0.0.1:${slow.address().port}`);
    const store = openStore('s3://pipelines', '/nowhere');
    await Promise.all(Array.from({ length: 100 }, (_, index) => store.put(`v1/${index}`, 'x')));
    expect(waiting).toHaveLength(100);
  });

  test('passes over the keys that a console makes for folders', async () => {
    const store = openStore('s3://pipelines/console', '/nowhere');
    await s3.putObject({ Bucket: 'pipelines', Key: 'console/dags/etl/old/', Body: '' });
    await store.put('dags/etl/run/logs/a.log', 'x');
    expect(await removeDag(store, 'etl')).toBe(1);
  });

  test("sends Content-MD5 with a batch delete, by path style, to a profile's endpoint", async () => {
    const seen = [];
    const server = createServer(async (request, response) => {
      const digest = createHash('md5')
        .update(await text(request))
        .digest('base64');
      seen.push({ url: request.url, matches: request.headers['content-md5'] === digest });
      response.end('<DeleteResult/>');
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const { AWS_ENDPOINT_URL_S3: endpoint, AWS_CONFIG_FILE: config } = process.env;
    onTestFinished(() => {
      vi.stubEnv('AWS_ENDPOINT_URL_S3', endpoint).stubEnv('AWS_CONFIG_FILE', config);
      server.close().closeAllConnections();
    });
    const file = join(scratchFolder(), 'config');
    writeFileSync(file, `[default]\nendpoint_url = http://localhost:${server.address().port}\n`);
    vi.stubEnv('AWS_ENDPOINT_URL_S3', undefined).stubEnv('AWS_CONFIG_FILE', file);
    await openStore('s3://pipelines', '/nowhere').delete(['v1/a', 'v1/b']);
    expect(seen).toEqual([{ url: expect.stringMatching(/^\/pipelines\/?\?delete/), matches: true }]);
  });

  test('says so when the server does not answer', async () => {
    const endpoint = process.env.AWS_ENDPOINT_URL_S3;
    onTestFinished(() => void vi.stubEnv('AWS_ENDPOINT_URL_S3', endpoint));
    vi.stubEnv('AWS_ENDPOINT_URL_S3', `http://${await deadAddress()}`);
    await expect(openStore('s3://pipelines', '/nowhere').put('v1/a', 'x')).rejects.toThrow(/Cannot use.*ECONNREFUSED/);
  });
});

describe('a folder', () => {
  test('that cannot be used is named, with the fix', async () => {
    const store = openStore(join(scratchFolder({ file: '' }), 'file'), '/nowhere');
    for (const use of [() => store.get('v1/a'), () => store.put('v1/a', ''), () => keysIn(store)]) {
      await expect(use()).rejects.toMatchObject({
        code: 'unreachable',
        message: expect.stringMatching(/file: .*Check/),
      });
    }
  });

  test('passes over files that it did not write', async () => {
    expect(await keysIn(openStore(scratchFolder({ 'v1/a': '', 'v1/a (copy)': '' }), '/nowhere'))).toEqual(['v1/a']);
  });

  test('comes from the option, then TEMPODAG_STORE, then the project', () => {
    vi.stubEnv('TEMPODAG_STORE', ' /shared ');
    expect(openStore('/given', '/project').location).toBe('/given');
    expect(openStore(undefined, '/project').location).toBe('/shared');
    vi.stubEnv('TEMPODAG_STORE', '');
    expect(openStore(undefined, '/project').location).toBe('/project/.tempodag/store');
  });

  test.each(['gs://bucket', 's3://', 's3:bucket'])('is not made of %s', (location) => {
    expect(() => openStore(location, '/project')).toThrow('s3://bucket/prefix');
  });

  test('appears with the first write, and keeps no empty folders', async () => {
    const root = join(scratchFolder(), 'store');
    const store = openStore(root, '/nowhere');
    await readLog(store, ref);
    expect(existsSync(root)).toBe(false);
    await appendLog(store, ref, () => 'text');
    await removeDag(store, 'etl');
    expect(readdirSync(root)).toEqual([]);
  });
});

describe('inputs', () => {
  test('read a document once for all its elements, and give each reader a copy', async () => {
    const store = memoryStore();
    const list = Array.from({ length: 1000 }, (_, id) => ({ id }));
    const key = await saveDocument(store, 'etl/run', JSON.stringify(list));
    const get = vi.spyOn(store, 'get');
    const elements = { list: list.map((_, index) => ({ ref: key, path: [index], bytes: 0 })) };
    const [first] = await Promise.all([resolveInput(store, elements), resolveInput(store, elements)]);
    first[0].id = 'changed';
    expect(await resolveInput(store, elements)).toEqual(list);
    expect(get).toHaveBeenCalledOnce();
  });

  test('keep the place of a task that gave no output', async () => {
    const input = { list: [{ json: null }, {}, { list: [{ json: 1 }] }] };
    expect(await resolveInput(memoryStore(), input)).toStrictEqual([null, undefined, [1]]);
  });

  test('tell the user to share the store when a document is missing, and find it once it is there', async () => {
    const store = memoryStore();
    await expect(resolveInput(store, { ref: 'v1/a', bytes: 1 })).rejects.toThrow(/must share one store/);
    await store.put('v1/a', '1');
    expect(await resolveInput(store, { ref: 'v1/a', bytes: 1 })).toBe(1);
  });
});
