import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { cleanUpLater } from './cleanup.js';

/** A temporary folder outside the checkout, holding `files` (text by relative path). */
export function scratchFolder(files: Record<string, string> = {}, prefix = 'tempodag-test-') {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), prefix)));
  cleanUpLater(() => rm(folder, { recursive: true, force: true, maxRetries: 5 }));
  writeFiles(folder, files);
  return folder;
}

export function writeFiles(folder: string, files: Record<string, string>) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
}
