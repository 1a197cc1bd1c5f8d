import type { Client } from '@temporalio/client';
import type { Payload } from '@temporalio/common';

export async function decode(temporal: Client, encoded: Payload[] | null | undefined): Promise<unknown[]> {
  const { payloadCodecs, payloadConverter } = temporal.options.loadedDataConverter;
  let payloads = encoded ?? [];
  for (const codec of payloadCodecs.toReversed()) payloads = await codec.decode(payloads);
  return payloads.map((payload) => payloadConverter.fromPayload(payload));
}
