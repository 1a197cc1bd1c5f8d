import type { Client } from '@temporalio/client';
import type { Payload } from '@temporalio/common';
import { payloadConverter } from '../protocol/payload-converter.js';

/** Reads payloads from a history as its workflow does. */
export async function decode(temporal: Client, encoded: Payload[] | null | undefined): Promise<unknown[]> {
  const { payloadCodecs } = temporal.options.loadedDataConverter;
  let payloads = encoded ?? [];
  for (const codec of payloadCodecs.toReversed()) payloads = await codec.decode(payloads);
  return payloads.map((payload) => payloadConverter.fromPayload(payload));
}
