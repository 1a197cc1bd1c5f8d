import { randomBytes } from 'node:crypto';
import { defaultPayloadConverter, type PayloadCodec } from '@temporalio/common';
import { expect, test } from 'vitest';
import { LIMITS } from '../../src/base/limits.js';
import { forAnotherApplication } from '../../src/protocol/external-payload.js';
import { bounded } from '../../src/protocol/memo.js';
import { describeKey } from '../../src/store/keys.js';
import { memoryStore } from '../../src/store/memory-store.js';
import { Codec } from '../../src/temporal/codec.js';

const context = { type: 'workflow', namespace: 'default', workflowId: 'etl/keeper' } as const;
const noise = (bytes: number) => randomBytes(bytes).toString('base64');
const large = noise(3_000_000);
const encode = async (codec: Codec, value: unknown) =>
  (await codec.encode([defaultPayloadConverter.toPayload(value)], context))[0];
const decode = async (codec: Codec, payload) => defaultPayloadConverter.fromPayload((await codec.decode([payload]))[0]);

/** It doubles what it is given, and throws on what it did not write. */
const hex: PayloadCodec = {
  encode: async (payloads) =>
    payloads.map(({ metadata, data }) => ({
      metadata: { ...metadata, encoding: Buffer.from('hex'), inner: metadata.encoding },
      data: Buffer.from(Buffer.from(data ?? []).toString('hex')),
    })),
  decode: async (payloads) =>
    payloads.map(({ metadata: { inner, ...metadata }, data }) => ({
      metadata: { ...metadata, encoding: Buffer.from(inner) },
      data: Buffer.from(Buffer.from(data).toString(), 'hex'),
    })),
};

test.each([
  ['nothing', undefined, 'binary/null'],
  ['a small value', { rows: 3 }, 'json/plain'],
  ['a repetitive value', 'abc'.repeat(1_000_000), 'tempodag/gzip'],
  ['a value that stays large', large, 'tempodag/stored'],
])('%s comes back the same, and is small on the way', async (_, value, encoding) => {
  const store = memoryStore();
  const encoded = await encode(new Codec(store), value);
  expect(Buffer.from(encoded.metadata.encoding).toString()).toBe(encoding);
  expect(encoded.data?.length ?? 0).toBeLessThan(32 * 1024);
  expect(await decode(new Codec(store), encoded)).toEqual(value);
  expect(await decode(new Codec(store, hex), encoded)).toEqual(value);
  expect(await decode(new Codec(store, hex), await encode(new Codec(store, hex), value))).toEqual(value);
});

test("a stored payload is its workflow's, and another store says what is wrong", async () => {
  const encoded = await encode(new Codec(memoryStore()), large);
  expect(describeKey(encoded.data.toString())).toEqual({ workflowId: 'etl/keeper', kind: 'payloads' });
  await expect(decode(new Codec(memoryStore()), encoded)).rejects.toThrow(/must share one store: set TEMPODAG_STORE/);
});

test.each([undefined, hex])('a memo of any size stays within its bound, whatever the codec adds', async (user) => {
  const codec = new Codec(memoryStore(), user);
  for (const bytes of [10, 12_000, 18_000, 24_000, 31_000, 33_000, 97_000, 500_000]) {
    const state = { params: noise(bytes) };
    const encoded = await encode(codec, bounded(state));
    expect(encoded.data.length).toBeLessThanOrEqual(LIMITS.memoBytes);
    expect(await decode(codec, encoded)).toEqual(state);
  }
});

test('a memo that the store lacks or refuses reads as the reason, and stops nothing', async () => {
  const memo = bounded(noise(97_000));
  const elsewhere = await decode(new Codec(memoryStore()), await encode(new Codec(memoryStore()), memo));
  expect(elsewhere).toEqual({ unreadable: expect.stringContaining('TEMPODAG_STORE') });
  const full = new Codec({ ...memoryStore(), put: () => Promise.reject(new Error('No room.')) });
  expect(await decode(full, await encode(full, memo))).toEqual({ unreadable: 'No room.' });
});

test('what was stored before the store filled can be encoded again, as in a replay', async () => {
  const store = memoryStore();
  const before = await encode(new Codec(store), large);
  const full = new Codec({ ...store, put: () => Promise.reject(new Error('No room.')) });
  expect(await encode(full, large)).toEqual(before);
  await expect(encode(full, `${large}more`)).rejects.toThrow('No room.');
});

test("what the user's codec wrote names the setting where it is not set", async () => {
  const encoded = await encode(new Codec(memoryStore(), hex), { rows: 3 });
  await expect(decode(new Codec(memoryStore()), encoded)).rejects.toThrow(/Set TEMPODAG_CODEC/);
});

test.each([
  ['no codec', undefined, undefined, 'json/plain'],
  ["the user's codec", hex, undefined, 'hex'],
  ['`codec: false`', hex, true, 'json/plain'],
] as const)("another application's argument stays whole, with %s", async (_, user, plain, encoding) => {
  const value = noise(400_000);
  const sent = await encode(
    new Codec(memoryStore(), user),
    forAnotherApplication(value, { type: 'send', taskQueue: 'billing', plain }),
  );
  expect(Buffer.from(sent.metadata.encoding).toString()).toBe(encoding);
  const [read] = encoding === 'hex' ? await hex.decode([sent]) : [sent];
  expect(defaultPayloadConverter.fromPayload(read)).toBe(value);
});
