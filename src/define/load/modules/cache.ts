import { createHash, randomUUID } from 'node:crypto';
import { chmodSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { packagePath } from '../../../base/package-path.js';
import { swcVersion } from './libraries.js';
import type { Format } from './syntax.js';
import { transpile, type Transpiled } from './transpile.js';
import type { EmitOptions } from './tsconfig.js';

export const digestOf = (data: string | Buffer): string => createHash('sha256').update(data).digest('hex');

/** Where compiled files are kept, if the user has such a place. They hold whatever their sources do. */
function privateFolder(): string | undefined {
  try {
    const folder = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'tempodag', 'compiled');
    mkdirSync(folder, { recursive: true });
    chmodSync(folder, 0o700);
    return folder;
  } catch {
    return undefined;
  }
}

/** Changes with the compiler, and with how we call it. */
function compilerId(): string {
  const ours = ['transpile', 'syntax'].map((name) =>
    readFileSync(packagePath(`dist/src/define/load/modules/${name}.js`)),
  );
  return swcVersion() + digestOf(Buffer.concat(ours));
}

let cache: { folder?: string; compiler: string } | undefined;

/** `transpile`, remembered. A file has one entry for each format, so edits do not make the cache grow. */
export function transpileOnce(file: string, text: string, emit: EmitOptions, format?: Format): Transpiled {
  const { folder, compiler } = (cache ??= { folder: privateFolder(), compiler: compilerId() });
  if (folder === undefined) return transpile(file, text, emit, format);
  const entry = join(folder, `${digestOf(`${format}:${file}`)}.json`);
  const key = digestOf(compiler + JSON.stringify(emit) + text);
  try {
    const kept = JSON.parse(readFileSync(entry, 'utf8')) as { key: string; transpiled: Transpiled };
    if (kept.key === key) return kept.transpiled;
  } catch {
    // It has not been compiled yet.
  }
  const transpiled = transpile(file, text, emit, format);
  try {
    const draft = `${entry}.${randomUUID()}`;
    writeFileSync(draft, JSON.stringify({ key, transpiled }), { mode: 0o600 });
    renameSync(draft, entry);
  } catch {
    // A full or read-only disk only makes the next load slower.
  }
  return transpiled;
}
