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
