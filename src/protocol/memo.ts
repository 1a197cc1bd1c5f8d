// How a state of any size is published in a memo, of which a server may allow only 40 KB.
import { defaultPayloadConverter, RawValue } from '@temporalio/common';

/** The metadata by which the codec knows such a payload. */
export const MEMO_MARK = 'tempodag-memo';

/** The query that gives a service's state, for when its memo does not. */
export const STATE_QUERY = 'state';

/** The codec keeps this value within `LIMITS.memoBytes`, by moving it to the store if it must. */
export function bounded(value: unknown): RawValue {
  const { metadata, data } = defaultPayloadConverter.toPayload(value);
  return RawValue.fromPayload({ metadata: { ...metadata, [MEMO_MARK]: Uint8Array.of(1) }, data });
}

/**
 * What a `bounded` value reads as if the store did not take it, or does not give it back. An error would stop its
 * workflow, and every listing that it is in.
 */
export interface Unreadable {
  unreadable: string;
}

export const isUnreadable = (value: unknown): value is Unreadable =>
  typeof value === 'object' && value !== null && 'unreadable' in value;

/** The reason with which any payload that is not JSON reads as `Unreadable`. */
export const NOT_JSON = 'It is not JSON.';
