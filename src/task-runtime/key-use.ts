// Nothing shows what a program takes from its context file, but one that names the key means to use it.
import { readFile, stat } from 'node:fs/promises';
import { resolve } from 'node:path';

const KEY = 'idempotencyKey';
const MOST_WORDS = 100;
const SCRIPT_BYTES = 1024 * 1024;

async function scriptAt(path: string): Promise<Buffer | undefined> {
  const stats = await stat(path);
  return stats.isFile() && stats.size <= SCRIPT_BYTES ? readFile(path) : undefined;
}

/** Whether a command, or a script that it names, names the idempotency key. */
export async function namesKey(command: string | readonly string[], cwd: string): Promise<boolean> {
  const parts = [command].flat();
  if (parts.some((part) => part.includes(KEY))) return true;
  const words = new Set(parts.flatMap((part) => [part, ...part.split(/["']/), ...part.split(/[\s"'`;|&()<>=]+/)]));
  for (const word of [...words].slice(0, MOST_WORDS)) {
    // Most words are not files.
    if ((await scriptAt(resolve(cwd, word)).catch(() => undefined))?.includes(KEY)) return true;
  }
  return false;
}
