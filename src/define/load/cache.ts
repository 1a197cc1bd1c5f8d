import { chmodSync, mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

/** Where compiled files are kept, or false if the user has no such place. They hold whatever their sources do. */
export function compiledFolder(): string | false {
  try {
    const folder = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'tempodag', 'compiled');
    mkdirSync(folder, { recursive: true });
    chmodSync(folder, 0o700);
    return folder;
  } catch {
    return false;
  }
}
