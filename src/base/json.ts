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

/** The same text for equal values, in whatever order their keys were written. */
export function canonical(json: Json | undefined): string {
  const sorted = (_key: string, value: unknown) =>
    value && typeof value === 'object' && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value;
  return JSON.stringify(json, sorted) ?? 'nothing';
}
