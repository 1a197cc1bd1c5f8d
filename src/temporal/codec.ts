import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import type { Client } from '@temporalio/client';
import {
  type DataConverter,
  defaultPayloadConverter,
  type Payload,
  type PayloadCodec,
  type SerializationContext,
} from '@temporalio/common';
import proto from '@temporalio/proto';
import { LIMITS } from '../base/limits.js';
import { packagePath } from '../base/package-path.js';
import { MEMO_MARK, type Unreadable } from '../protocol/memo.js';
import { digest, workflowFolder } from '../store/keys.js';
import { getRequired } from '../store/required.js';
import { withinTime } from '../store/within-time.js';
import type { Store } from '../store/store.js';
import { decodeWith, encodeWith } from './user-codec.js';
import { EXTERNAL_MARK } from '../protocol/external-payload.js';

const COMPRESS_BYTES = 24 * 1024;
const STORE_BYTES = 400 * 1024;
/** A workflow task has ten seconds in all. */
const MEMO_MS = 4000;

// These names are in Temporal's histories, so none may change.
const COMPRESSED = 'tempodag/gzip';
const STORED = 'tempodag/stored';
const STORED_MEMO = 'tempodag/stored-memo';
const STORED_BY_RELEASE_1 = 'tempodag/stored-gzip';
const INNER_ENCODING = 'tempodag-encoding';

const Bytes = proto.temporal.api.common.v1.Payload;
const text = (bytes: Uint8Array | null | undefined) => (bytes ? Buffer.from(bytes).toString() : '');
const ownerIn = (context?: SerializationContext) => (context && 'workflowId' in context && context.workflowId) || '';
const unreadable = (error: unknown) =>
  defaultPayloadConverter.toPayload({ unreadable: (error as Error).message.slice(0, 1000) } satisfies Unreadable);

async function compress({ metadata, data }: Payload): Promise<Payload> {
  if (!data || data.length <= COMPRESS_BYTES || !metadata?.encoding) return { metadata, data };
  return {
    metadata: { ...metadata, encoding: Buffer.from(COMPRESSED), [INNER_ENCODING]: metadata.encoding },
    data: await promisify(gzip)(data, { level: 3 }),
  };
}

async function decompress(payload: Payload): Promise<Payload> {
  const { [INNER_ENCODING]: encoding, ...metadata } = payload.metadata ?? {};
  return encoding ? { metadata: { ...metadata, encoding }, data: await promisify(gunzip)(payload.data!) } : payload;
}

/**
 * Compresses large payloads, applies the user's codec, and moves what is still large to the store, under its
 * workflow's id. For a `bounded` memo, large is much less.
 */
export class Codec implements PayloadCodec {
  /** Told when a payload of that workflow cannot be encoded or decoded, for want of the store. */
  onStoreFailure?: (workflowId: string, error: Error) => void;

  constructor(
    readonly store: Store,
    readonly user?: PayloadCodec,
  ) {}

  encode(payloads: Payload[], context?: SerializationContext): Promise<Payload[]> {
    return Promise.all(payloads.map((payload) => this.encodeOne(payload, context)));
  }

  decode(payloads: Payload[], context?: SerializationContext): Promise<Payload[]> {
    return Promise.all(payloads.map((payload) => this.decodeOne(payload, context)));
  }

  /** A value as the store keeps it outside any payload: compressed, and through the user's codec. */
  async toBytes(value: unknown): Promise<Uint8Array> {
    return Bytes.encode(await encodeWith(this.user, await compress(defaultPayloadConverter.toPayload(value)))).finish();
  }

  async fromBytes(bytes: Uint8Array): Promise<unknown> {
    return defaultPayloadConverter.fromPayload(await this.decodeOne(Bytes.decode(bytes)));
  }

  private async encodeOne(payload: Payload, context?: SerializationContext): Promise<Payload> {
    const { [MEMO_MARK]: isMemo, [EXTERNAL_MARK]: external, ...metadata } = payload.metadata ?? {};
    if (external) return encodeWith(external[0] ? this.user : undefined, { metadata, data: payload.data }, context);
    const packed = await compress({ metadata, data: payload.data });
    const encoded = await encodeWith(this.user, packed, context);
    // Measured last, since the user's codec may add to it.
    const size = Object.entries(encoded.metadata ?? {}).reduce(
      (sum, [name, value]) => sum + name.length + value.length,
      encoded.data?.length ?? 0,
    );
    if (size <= (isMemo ? LIMITS.memoBytes : STORE_BYTES)) return encoded;

    const key = `${workflowFolder(ownerIn(context), 'payloads')}/${digest(packed.data ?? '')}.pb`;
    const reference = { metadata: { encoding: Buffer.from(isMemo ? STORED_MEMO : STORED) }, data: Buffer.from(key) };
    const saving = this.save(key, Bytes.encode(encoded).finish()).then(() => reference);
    const sent = isMemo
      ? withinTime(this.store, MEMO_MS, saving).catch(unreadable)
      : saving.catch(this.failure(context));
    return encodeWith(this.user, await sent, context);
  }

  private async save(key: string, data: Uint8Array): Promise<void> {
    await this.store.put(key, data, { durable: true }).catch(async (error: unknown) => {
      // A replay encodes again what was stored before the store was full.
      if (!(await this.store.get(key).catch(() => undefined))) throw error;
    });
  }

  private async decodeOne(encoded: Payload, context?: SerializationContext): Promise<Payload> {
    const payload = await decodeWith(this.user, encoded, context);
    const load = () => getRequired(this.store, text(payload.data));
    const open = (bytes: Uint8Array) => this.decodeOne(Bytes.decode(bytes), context);
    switch (text(payload.metadata?.encoding)) {
      case STORED:
        return load().then(open, this.failure(context));
      case STORED_MEMO:
        return withinTime(this.store, MEMO_MS, load()).then(open).catch(unreadable);
      case STORED_BY_RELEASE_1:
        return decompress({ ...payload, data: await load().catch(this.failure(context)) });
      default:
        return decompress(payload);
    }
  }

  private failure(context?: SerializationContext) {
    return (error: Error): never => {
      this.onStoreFailure?.(ownerIn(context), error);
      throw error;
    };
  }
}

/** What every client and worker must be given. With a codec of the user's, the text of errors goes through it too. */
export const dataConverter = (store: Store, user?: PayloadCodec): DataConverter => ({
  payloadCodecs: [new Codec(store, user)],
  failureConverterPath: packagePath(`dist/src/temporal/${user ? 'encoding-' : ''}failure-converter.js`),
});

export const codecOf = (temporal: Client) => temporal.options.loadedDataConverter.payloadCodecs[0] as Codec;
