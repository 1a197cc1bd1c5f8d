// `TEMPODAG_CODEC`: a codec of the user's own, such as one that encrypts.
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Payload, PayloadCodec, SerializationContext } from '@temporalio/common';
import { TempodagError } from '../base/errors.js';

/** On what it has encoded, so that it is never given what was stored without it. */
const MARK = 'tempodag-codec';
/** Temporal's encodings and ours. Any other came through a codec, such as one behind Temporal's own CLI. */
const PLAIN = /^(json\/(plain|protobuf)|binary\/(null|plain|protobuf)|tempodag\/.*)$/;

export async function loadUserCodec(): Promise<PayloadCodec | undefined> {
  const path = process.env.TEMPODAG_CODEC?.trim();
  if (!path) return undefined;
  const refuse = (fault: string, cause?: unknown): never => {
    const fix = 'It must be the path of a module that Node can import, whose default export has encode and decode.';
    throw new TempodagError('bad_input', `TEMPODAG_CODEC is "${path}", which ${fault}. ${fix}`, { cause });
  };
  const { default: codec } = (await import(pathToFileURL(resolve(path)).href).catch((error: unknown) =>
    refuse(`does not load (${String(error)})`, error),
  )) as { default?: Partial<PayloadCodec> };
  const isCodec = typeof codec?.encode === 'function' && typeof codec.decode === 'function';
  return isCodec ? (codec as PayloadCodec) : refuse('exports no codec');
}

async function callOn(
  codec: PayloadCodec,
  method: keyof PayloadCodec,
  payload: Payload,
  context?: SerializationContext,
) {
  try {
    // Protobuf reads empty data as an array.
    const data = payload.data?.length ? payload.data : new Uint8Array();
    const [result] = await codec[method]([{ metadata: payload.metadata, data }], context);
    if (!result) throw new Error('It returned no payload');
    return result;
  } catch (cause) {
    const fix = 'Every worker and client needs the same one, with every key that it has used.';
    const message = `The codec in TEMPODAG_CODEC could not ${method} a payload (${String(cause)}). ${fix}`;
    throw new TempodagError('bad_input', message, { cause });
  }
}

export async function encodeWith(codec: PayloadCodec | undefined, payload: Payload, context?: SerializationContext) {
  if (!codec) return payload;
  const { metadata, data } = await callOn(codec, 'encode', payload, context);
  return { metadata: { ...metadata, [MARK]: Uint8Array.of(1) }, data };
}

export async function decodeWith(codec: PayloadCodec | undefined, payload: Payload, context?: SerializationContext) {
  const { [MARK]: mark, ...metadata } = payload.metadata ?? {};
  if (!mark && (!metadata.encoding || PLAIN.test(Buffer.from(metadata.encoding).toString()))) return payload;
  if (codec) return callOn(codec, 'decode', { metadata, data: payload.data }, context);
  if (!mark) return payload;
  const message =
    'What Temporal holds was written with a codec. Set TEMPODAG_CODEC to the module that the workers use.';
  throw new TempodagError('bad_input', message);
}
