import { readFileSync, statSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { isUtf8 } from 'node:buffer';
import type { Fault } from '../../protocol/fault.js';
import { cached } from '../../timetable/units.js';
import { digestOf } from './modules/cache.js';
import { tinyglobby } from './modules/libraries.js';

/** What the system or a tool leaves among a project's files, and another checkout would lack. */
const IGNORED = ['**/node_modules/**', '**/__pycache__/**', '**/Thumbs.db', '**/*~'];

/** The files that the globs of a DAG's `files` match, from `root` and with `/`, in a fixed order. */
export function matchFiles(root: string, globs: readonly string[]): string[] {
  return globs.length === 0
    ? []
    : tinyglobby()
        .globSync([...globs], { cwd: root, ignore: IGNORED })
        .sort();
}

const digests = new Map<string, { stamp: string; digest: string }>();

/** A file is read again only if it shows signs of a change. */
function digestOfFile(path: string): string {
  const { ino, size, ctimeMs, mtimeMs } = statSync(path);
  const stamp = [ino, size, ctimeMs, mtimeMs].join();
  if (digests.get(path)?.stamp !== stamp) digests.delete(path);
  return cached(digests, path, () => {
    const bytes = readFileSync(path);
    // Git gives text other line ends on Windows.
    const isText = isUtf8(bytes) && !bytes.includes(0);
    return { stamp, digest: digestOf(isText ? bytes.toString().replaceAll('\r\n', '\n') : bytes) };
  }).digest;
}

interface DagFiles {
  names: string[];
  /** Of their names and contents. It is the same in any checkout. */
  digest: string;
  fault?: Pick<Fault, 'cause' | 'fix'>;
}

/** What the globs of a DAG's `files` match now. */
export function readFiles(root: string, globs: string[]): DagFiles {
  const refused = (cause: string, fix: string) => ({ names: [], digest: '', fault: { cause, fix } });
  const fix = `Write it from the project's folder, ${root}, with / between names.`;
  try {
    for (const glob of globs) {
      if (isAbsolute(glob)) return refused(`\`files\` has "${glob}", which would differ in another checkout.`, fix);
      if (glob.startsWith('!') || matchFiles(root, [glob]).length > 0) continue;
      return refused(`\`files\` has "${glob}", which matches no file.`, fix);
    }
    const names = matchFiles(root, globs);
    const entries = names.map((name) => `${name.normalize()} ${digestOfFile(join(root, name))}`);
    return { names, digest: digestOf(entries.sort().join('\n')) };
  } catch (error) {
    return refused(`One of its \`files\` cannot be read: ${(error as Error).message}.`, 'Mend that, or leave it out.');
  }
}
