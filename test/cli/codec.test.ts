import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { testProject } from '../support/project.js';
import { testServer } from '../support/server.js';
import { temporalOf } from '../support/temporal.js';

/** It refuses what it did not write. */
const CODEC = `import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
const key = Buffer.alloc(32, 7);
export default {
  encode: async (payloads) => payloads.map(({ metadata, data }) => {
    const iv = randomBytes(16);
    return { metadata: { ...metadata, encoding: Buffer.from('binary/encrypted'), inner: metadata.encoding, iv },
      data: createCipheriv('aes-256-ctr', key, iv).update(data ?? Buffer.alloc(0)) };
  }),
  decode: async (payloads) => payloads.map(({ metadata: { inner, iv, ...metadata }, data }) => ({
    metadata: { ...metadata, encoding: Buffer.from(inner) },
    data: createDecipheriv('aes-256-ctr', key, iv).update(data ?? Buffer.alloc(0)) })),
};`;

const DAG = `import { dag, params, task } from 'tempodag';
import { z } from 'zod';
const given = params(z.object({ word: z.string().default('') }));
const echo = task({ id: 'echo', inputs: { given }, run: ({ inputs }) => inputs.given.word });
const fail = task({ id: 'fail', inputs: { word: echo }, run({ inputs }) { throw new Error('bad ' + inputs.word); } });
export default dag({ id: 'hidden', schedule: '@daily', start: '2024-01-01', end: '2024-01-31', tasks: [echo, fail] });`;

const server = await testServer();
const project = testProject({ server, files: { 'codec.js': CODEC, 'dags/hidden.ts': DAG, 'empty.js': 'export {};' } });
const withCodec = (...args: string[]) => project.start(args, { TEMPODAG_CODEC: ' codec.js ' }).result();

test('TEMPODAG_CODEC hides params, outputs and errors from Temporal, and what came before still reads', async () => {
  await project.json('deploy');
  await project.worker([], { TEMPODAG_CODEC: 'codec.js' });
  const { code, all } = await withCodec(
    'trigger',
    'hidden',
    '--date',
    '2024-01-01',
    '--params',
    '{"word":"marzipan"}',
    '--wait',
  );
  expect({ code, all }).toEqual({ code: 1, all: expect.stringContaining('bad marzipan') });

  const { client } = await temporalOf(project);
  const payloadsIn = (value: unknown): string =>
    value instanceof Uint8Array
      ? Buffer.from(value).toString()
      : typeof value === 'object' && value
        ? Object.values(value).map(payloadsIn).join()
        : String(value);
  for (const workflowId of ['hidden/keeper', 'hidden/2024-01-01T00:00:00.000Z']) {
    const held = payloadsIn((await client.workflow.getHandle(workflowId).fetchHistory()).events);
    expect(held).toContain('binary/encrypted');
    expect(held).not.toContain('marzipan');
  }
  const [copy] = readdirSync(project.store, { recursive: true, encoding: 'utf8' }).filter((path) =>
    path.endsWith('ledgers/hidden'),
  );
  expect(readFileSync(join(project.store, copy), 'utf8')).not.toContain('intervals');

  expect(await project.cli('runs', 'hidden')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Set TEMPODAG_CODEC'),
  });
});

test.each([
  ['missing.js', /TEMPODAG_CODEC is "missing.js", which does not load/],
  ['empty.js', /exports no codec/],
])('TEMPODAG_CODEC=%s is refused', async (path, message) => {
  const { code, stderr } = await project.start(['dags'], { TEMPODAG_CODEC: path }).result();
  expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringMatching(message) });
});
