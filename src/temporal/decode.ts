import type { Client } from '@temporalio/client';
import type { Payload, SerializationContext } from '@temporalio/common';
import { payloadConverter } from '../protocol/payload-converter.js';

/** Reads payloads from a history as its workflow does. */
export async function decode(
  temporal: Client,
  encoded: Payload[] | null | undefined,
  context?: SerializationContext,
): Promise<unknown[]> {
  const { payloadCodecs } = temporal.options.loadedDataConverter;
  let payloads = encoded ?? [];
  for (const codec of payloadCodecs.toReversed()) payloads = await codec.decode(payloads, context);
  return payloads.map((payload) => payloadConverter.fromPayload(payload));
}
