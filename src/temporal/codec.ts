import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import type { DataConverter, Payload, PayloadCodec, SerializationContext } from '@temporalio/common';
import { packagePath } from '../base/package-path.js';
import { digest, workflowFolder } from '../store/keys.js';
import { getRequired } from '../store/required.js';
import type { Store } from '../store/store.js';

const COMPRESS_BYTES = 32 * 1024;
const STORE_BYTES = 400 * 1024;

// These names are in Temporal's histories, so none may change.
const COMPRESSED = 'tempodag/gzip';
const STORED = 'tempodag/stored-gzip';
const INNER_ENCODING = 'tempodag-encoding';

const compress = promisify(gzip);
const decompress = promisify(gunzip);
const text = (bytes: Uint8Array | null | undefined) => (bytes ? Buffer.from(bytes).toString() : '');

/** Compresses large payloads, and moves those that are still large to the store, under their workflow's id. */
export function payloadCodec(store: Store): PayloadCodec {
  async function encode(payload: Payload, context?: SerializationContext): Promise<Payload> {
    const { data, metadata } = payload;
    if (!data || data.length <= COMPRESS_BYTES || !metadata?.encoding) return payload;
    const wrap = (encoding: string, data: Uint8Array): Payload => ({
      metadata: { ...metadata, encoding: Buffer.from(encoding), [INNER_ENCODING]: metadata.encoding! },
      data,
    });
    const packed = await compress(data, { level: 3 });
    if (packed.length <= STORE_BYTES) return wrap(COMPRESSED, packed);

    const owner = context && 'workflowId' in context ? context.workflowId : undefined;
    const key = `${workflowFolder(owner ?? '', 'payloads')}/${digest(packed)}.gz`;
    await store.put(key, packed, { durable: true });
    return wrap(STORED, Buffer.from(key));
  }

  async function decode(payload: Payload): Promise<Payload> {
    if (!payload.metadata?.[INNER_ENCODING]) return payload;
    const { [INNER_ENCODING]: inner, encoding, ...rest } = payload.metadata;
    const packed = text(encoding) === STORED ? await getRequired(store, text(payload.data)) : payload.data!;
    return { metadata: { ...rest, encoding: inner! }, data: await decompress(packed) };
  }

  return {
    encode: (payloads, context) => Promise.all(payloads.map((payload) => encode(payload, context))),
    decode: (payloads) => Promise.all(payloads.map(decode)),
  };
}

/** What every client and worker must be given. */
export const dataConverter = (store: Store): DataConverter => ({
  payloadCodecs: [payloadCodec(store)],
  failureConverterPath: packagePath('dist/src/temporal/failure-converter.js'),
});
