import { randomBytes } from 'node:crypto';
import { defaultPayloadConverter } from '@temporalio/common';
import { expect, test } from 'vitest';
import { describeKey } from '../../src/store/keys.js';
import { memoryStore } from '../../src/store/memory-store.js';
import { payloadCodec } from '../../src/temporal/codec.js';

const context = { type: 'workflow', namespace: 'default', workflowId: 'etl/keeper' } as const;
const noise = randomBytes(3_000_000).toString('base64');

test.each([
  ['nothing', undefined, 'binary/null'],
  ['a small value', { rows: 3 }, 'json/plain'],
  ['a repetitive value', 'abc'.repeat(1_000_000), 'tempodag/gzip'],
  ['a value that stays large', noise, 'tempodag/stored-gzip'],
])('%s comes back the same, and is small on the way', async (_, value, encoding) => {
  const codec = payloadCodec(memoryStore());
  const [encoded] = await codec.encode([defaultPayloadConverter.toPayload(value)], context);
  expect(Buffer.from(encoded.metadata.encoding).toString()).toBe(encoding);
  expect(encoded.data?.length ?? 0).toBeLessThan(32 * 1024);
  expect(defaultPayloadConverter.fromPayload((await codec.decode([encoded]))[0])).toEqual(value);
});

test("a stored payload is its workflow's, and another store says what is wrong", async () => {
  const encoded = await payloadCodec(memoryStore()).encode([defaultPayloadConverter.toPayload(noise)], context);
  expect(describeKey(encoded[0].data.toString())).toEqual({ workflowId: 'etl/keeper', kind: 'payloads' });
  await expect(payloadCodec(memoryStore()).decode(encoded)).rejects.toThrow(/must share one store: set TEMPODAG_STORE/);
});
