import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { TempodagError } from '../../base/errors.js';
import { suggest } from '../../base/suggest.js';

export const MODULE = /\.([cm]?[tj]s|[tj]sx)$/i;
const SKIPPED_FILE = /\.(d|test|spec)\.([cm]?[tj]s|[tj]sx)$/i;
const SKIPPED_FOLDER = /^(node_modules|tests?|__tests__)$/;

/** The modules at `path`, as real paths in a fixed order. */
export function findModules(path: string): string[] {
  const absolute = resolve(path);
  try {
    if (statSync(absolute).isDirectory()) return walk(absolute);
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    const missing = code === 'ENOENT' || code === 'ENOTDIR';
    const text = missing
      ? `There is no file or folder at ${path}. ${hintFor(absolute)}`
      : `Cannot read ${path}: ${message}.`;
    throw new TempodagError('bad_input', text, { cause: error });
  }
  if (MODULE.test(absolute)) return [realpathSync(absolute)];
  throw new TempodagError(
    'bad_input',
    `${path} is not a DAG file. Name a TypeScript or JavaScript file, or a folder of them.`,
  );
}

function walk(root: string): string[] {
  // Sets of real paths, so that links can neither loop nor load a file twice.
  const folders = new Set([realpathSync(root)]);
  const files = new Set<string>();
  for (const folder of folders) {
    for (const name of readdirSync(folder).sort()) {
      if (name.startsWith('.') || SKIPPED_FOLDER.test(name)) continue;
      const path = join(folder, name);
      const stats = statSync(path, { throwIfNoEntry: false });
      if (stats?.isDirectory()) folders.add(realpathSync(path));
      // A dangling link is kept, to be reported as a file that cannot be loaded.
      else if (MODULE.test(name) && !SKIPPED_FILE.test(name)) files.add(stats ? realpathSync(path) : path);
    }
  }
  return [...files];
}

function hintFor(missing: string): string {
  const folder = dirname(missing);
  const siblings = existsSync(folder) && statSync(folder).isDirectory() ? readdirSync(folder) : [];
  const name = basename(missing);
  const near = siblings.find((sibling) => sibling.replace(MODULE, '') === name) ?? suggest(name, siblings);
  return near ? `Did you mean "${near}"?` : 'Name a DAG file or a folder of them, or start one with `tempodag init`.';
}
