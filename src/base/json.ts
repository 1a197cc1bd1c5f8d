import { LIMITS } from './limits.js';

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** Reads JSON that a person or another program wrote. A whole number that would be rounded is a `RangeError`. */
export function parseJson(text: string): Json {
  // Trimming also drops a byte-order mark.
  const value = JSON.parse(text.trim()) as Json;
  for (const [token] of /\d{16}/.test(text) ? text.matchAll(STRING_OR_NUMBER) : []) {
    if (/^-?\d{16,}$/.test(token) && String(Number(token)) !== token) {
      throw new RangeError(`The number ${token} has too many digits to keep. Write it as a string.`);
    }
  }
  return value;
}

/** Ask before anything that recurses, such as `JSON.stringify`. A value that holds itself is too deep as well. */
export function isTooDeep(value: unknown, room: number = LIMITS.jsonDepth): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return room === 0 || Object.values(value).some((inner) => isTooDeep(inner, room - 1));
}

/** The end of a sentence about a value that `isTooDeep`. */
export const TOO_DEEP = `may be nested at most ${LIMITS.jsonDepth} levels deep. Flatten it, or pass it as a string.`;

/** The same text for equal values, in whatever order their keys were written. */
export function canonical(json: Json | undefined): string {
  const sorted = (_key: string, value: unknown) =>
    value && typeof value === 'object' && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value;
  return JSON.stringify(json, sorted) ?? 'nothing';
}

/** An object that is not an array. */
export const isKeyed = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
