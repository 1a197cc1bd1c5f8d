import { existsSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { TempodagError } from './errors.js';
import { readText } from './text-file.js';

export interface Project {
  name: string;
  root: string;
}

const UNNAMED = 'default';

/** The project that a file or folder is in: that of the nearest `package.json`, or else the folder itself. */
export function findProject(fromPath: string): Project {
  const path = resolve(fromPath);
  const start = existsSync(path) && statSync(path).isDirectory() ? path : dirname(path);
  for (let root = start; ; root = dirname(root)) {
    const manifest = join(root, 'package.json');
    if (existsSync(manifest)) return { name: nameIn(manifest), root };
    if (root === dirname(root)) return { name: UNNAMED, root: start };
  }
}

function nameIn(manifest: string): string {
  try {
    const { name } = JSON.parse(readText(manifest)) as { name?: unknown };
    return (typeof name === 'string' && name.trim()) || UNNAMED;
  } catch (error) {
    const message = `Cannot read the project's name from ${manifest}: ${(error as Error).message}. Mend that file.`;
    throw new TempodagError('bad_input', message, { cause: error });
  }
}
