import { isDeepStrictEqual } from 'node:util';
import { TempodagError } from '../../base/errors.js';
import { isTooDeep, type Json, TOO_DEEP } from '../../base/json.js';
import type { Reader } from './readers.js';

/** A copy of a value that goes into the Plan, and so must come back from JSON as it was. */
export const json: Reader<Json> = (value) => {
  const copy = asJson(value);
  if (isTooDeep(copy)) throw new TempodagError('bad_input', `the value ${TOO_DEEP}`);
  if (copy !== undefined) return copy;
  const index = Array.isArray(value) ? value.findIndex((item) => asJson(item) === undefined) : -1;
  const cause = `${index < 0 ? 'the value' : `item ${index}`} would not come back from JSON as it is.`;
  throw new TempodagError(
    'bad_input',
    `${cause} Use strings, finite numbers, booleans, null, arrays and plain objects.`,
  );
};

export function asJson(value: unknown): Json | undefined {
  try {
    const copy = JSON.parse(JSON.stringify(value)) as Json;
    return isDeepStrictEqual(copy, value) ? copy : undefined;
  } catch {
    return undefined;
  }
}
