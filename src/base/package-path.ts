import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

const root = dirname(createRequire(import.meta.url).resolve('tempodag/package.json'));

/** A path inside the installed package, such as `dist/workflow-bundle.js`. */
export function packagePath(...parts: string[]): string {
  return join(root, ...parts);
}
