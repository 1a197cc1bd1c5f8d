import { readFileSync } from 'node:fs';

/** A user's file as text, less any byte-order mark. Another encoding is refused, as it would be misread in silence. */
export function readText(path: string): string {
  const bytes = readFileSync(path);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new Error(`${path} must be saved as UTF-8 text`, { cause });
  }
}
