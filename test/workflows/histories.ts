// The files in test/histories: Temporal's own JSON, one event to a line, in a folder for each release.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliCompressSync, brotliDecompressSync, gunzipSync, gzipSync } from 'node:zlib';
import { packagePath } from '../../src/base/package-path.js';

export const FOLDER = packagePath('test', 'histories');
export const IDENTITY = 'recorder';

export const readHistories = () =>
  readdirSync(FOLDER, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.json'))
    .sort()
    .map((file) => ({ file, history: JSON.parse(readFileSync(join(FOLDER, file), 'utf8')) }));

/** The payloads that a release's histories left in the store. Brotli keeps them in a fiftieth of gzip's room. */
export const PAYLOADS_FILE = 'payloads.br';

export const packPayloads = (stored: [string, Buffer][]) =>
  brotliCompressSync(JSON.stringify(stored.map(([key, data]) => [key, gunzipSync(data).toString()])));

export const readPayloads = (): [string, Buffer][] =>
  readdirSync(FOLDER, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith(PAYLOADS_FILE))
    .flatMap((file) => JSON.parse(brotliDecompressSync(readFileSync(join(FOLDER, file))).toString()))
    .map(([key, text]) => [key, gzipSync(text)]);

/** The keys in the store that a history refers to. */
export function storedKeysIn(history): string[] {
  const keys: string[] = [];
  JSON.stringify(history, (_, value) => {
    if (value?.metadata?.encoding === btoa('tempodag/stored-gzip')) keys.push(atob(value.data));
    return value;
  });
  return keys;
}

export const formatHistory = ({ events }) => `{"events":[\n${events.map((e) => JSON.stringify(e)).join(',\n')}\n]}\n`;

/** A copy in which `edit(key, text)` has replaced every string, also those inside plain payloads. */
export function editText(json, edit: (key: string, text: string) => string) {
  return JSON.parse(JSON.stringify(json), (key, value) => {
    if (typeof value === 'string') return edit(key, value);
    if (value?.metadata?.encoding !== btoa('json/plain') || !value.data) return value;
    const data = editText(JSON.parse(Buffer.from(value.data, 'base64').toString()), edit);
    return { ...value, data: Buffer.from(JSON.stringify(data)).toString('base64') };
  });
}

/** Takes out what tells of the machine that recorded it. No decision rests on any of that. */
export const anonymize = (history) =>
  editText(history, (key, text) => {
    if (key === 'stack' || key === 'stackTrace') return '';
    // A worker's identity is `pid@host`, and the name of its sticky queue begins with that.
    return /identity$|^buildId$/i.test(key) || /^\d+@/.test(text) ? IDENTITY : text;
  });

/** The strings that look like an absolute path, a stack frame, an address or a person. */
export function tracesIn(history): string[] {
  const traces: string[] = [];
  editText(history, (key, text) => {
    const suspect = key !== 'data' && /(^|[\s("'=:])\/+[\w.-]+\/|\b[A-Z]:\\|\n\s+at |\w@\w/.test(text);
    if (suspect || (/^by$|identity$/i.test(key) && text !== IDENTITY)) traces.push(`${key}: ${text}`);
    return text;
  });
  return traces;
}
