// Loaded by its path in the workflow bundle.
import { DefaultPayloadConverter, METADATA_ENCODING_KEY, type Payload } from '@temporalio/common';
import { NOT_JSON, type Unreadable } from './memo.js';

/** The SDK converts a signal's argument before any handler sees it, and an error there would stop the workflow for good. */
class ForgivingConverter extends DefaultPayloadConverter {
  override fromPayload<T>(...args: Parameters<DefaultPayloadConverter['fromPayload']>): T {
    try {
      return super.fromPayload(...args) as T;
    } catch (error) {
      if (isOurs(args[0])) throw error;
      return { unreadable: NOT_JSON } satisfies Unreadable as T;
    }
  }
}

/** One of our encodings that the codec has left is a later release's, which a newer worker must read. */
const isOurs = ({ metadata }: Payload): boolean =>
  String.fromCharCode(...(metadata?.[METADATA_ENCODING_KEY]?.subarray(0, 20) ?? [])).startsWith('tempodag/');

export const payloadConverter = new ForgivingConverter();
