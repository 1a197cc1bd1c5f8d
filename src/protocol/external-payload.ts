import { defaultPayloadConverter, RawValue } from '@temporalio/common';
import type { Json } from '../base/json.js';
import type { ExternalTarget } from './plan.js';

/** The metadata by which the codec knows a payload for another application, and whether the user's codec applies. */
export const EXTERNAL_MARK = 'tempodag-external';

/** The codec neither compresses this value nor moves it to the store. */
export function forAnotherApplication(value: Json, { plain }: ExternalTarget): RawValue {
  const { metadata, data } = defaultPayloadConverter.toPayload(value);
  return RawValue.fromPayload({ metadata: { ...metadata, [EXTERNAL_MARK]: Uint8Array.of(plain ? 0 : 1) }, data });
}
