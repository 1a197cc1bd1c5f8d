import { rmSync } from 'node:fs';
import { mkdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { TempodagError } from '../base/errors.js';
import { isPortFree } from './ports.js';

/** How long a lock counts without a server on its port. */
const STARTUP_MS = 10_000;

/** Locks a data folder, since two servers on one database would fight over it. Returns what unlocks it. */
export async function lockDataDir(dataDir: string, port: number): Promise<() => void> {
  const file = join(dataDir, 'server.lock');
  try {
    await mkdir(dataDir, { recursive: true });
    await writeFile(file, `${process.pid} ${port}\n`, { flag: 'wx' });
    return () => rmSync(file, { force: true });
  } catch (error) {
    const { code, path } = error as NodeJS.ErrnoException;
    if (code !== 'EEXIST' || path !== file) {
      throw new TempodagError(
        'bad_input',
        `${dataDir} cannot be the data folder (${code}). Choose another with --data.`,
      );
    }
  }
  const [pid = 0, heldPort = 0] = (await readFile(file, 'utf8')).split(' ').map(Number);
  const starting = Date.now() - (await stat(file)).mtimeMs < STARTUP_MS;
  // Process ids are reused after a reboot, so a live one proves nothing by itself.
  if (pid > 0 && isAlive(pid) && (starting || !(await isPortFree(heldPort)))) {
    throw new TempodagError(
      'bad_input',
      `The data folder ${dataDir} is in use by process ${pid}, whose server is on port ${heldPort}. ` +
        'Stop that process, or choose another folder with --data.',
    );
  }
  await rm(file, { force: true });
  return lockDataDir(dataDir, port);
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}
