import { isUtf8 } from 'node:buffer';
import { readFileSync } from 'node:fs';

/** UTF-16 with no mark, as PowerShell's `>>` appends it, passes for UTF-8 with zeros in it. */
const isText = (bytes: Buffer) => isUtf8(bytes) && !bytes.includes(0);

/** A user's file as text, less any byte-order mark. Another encoding is refused, as it would be misread in silence. */
export function readText(path: string): string {
  const bytes = readFileSync(path);
  if (!isText(bytes)) {
    const lines = bytes.toString('latin1').split('\n');
    const line = lines.findIndex((text) => !isText(Buffer.from(text, 'latin1'))) + 1;
    throw new Error(`${path} must be saved as UTF-8 text, and line ${line} is not`);
  }
  return new TextDecoder().decode(bytes);
}
