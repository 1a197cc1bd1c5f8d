import { join, resolve } from 'node:path';
import { TempodagError } from '../base/errors.js';
import { folderStore } from './folder-store.js';
import { s3Store } from './s3-store.js';
import type { Store } from './store.js';

/** With no location: `TEMPODAG_STORE`, then `.tempodag/store` in the project. */
export function openStore(location: string | undefined, projectRoot: string): Store {
  const chosen = (location ?? process.env.TEMPODAG_STORE)?.trim();
  if (!chosen) return folderStore(join(projectRoot, '.tempodag', 'store'));
  if (/^s3:/i.test(chosen)) return s3Store(chosen);
  if (/^[a-z][a-z0-9+.-]+:\/\//i.test(chosen)) {
    throw new TempodagError(
      'bad_input',
      `The store "${chosen}" is not supported. Give a folder or s3://bucket/prefix.`,
    );
  }
  return folderStore(resolve(chosen));
}
