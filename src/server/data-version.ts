// The dev server makes its tables once, and never migrates them.
import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { TempodagError } from '../base/errors.js';

/** Records which server made a data folder, and refuses another, whose tables may differ. A patch release's do not. */
export async function checkDataVersion(binary: string, dataDir: string): Promise<void> {
  // A program that cannot run says why when it is started as the server.
  const { stdout } = await promisify(execFile)(binary, ['--version']).catch(() => ({ stdout: '' }));
  const version = /Server (\d+\.\d+)/.exec(stdout)?.[1];
  if (!version) return;
  const file = join(dataDir, 'server.version');
  if (!existsSync(file) || !existsSync(join(dataDir, 'temporal.db'))) return writeFile(file, `${version}\n`);
  const recorded = (await readFile(file, 'utf8')).trim();
  if (recorded === version) return;
  throw new TempodagError(
    'bad_input',
    `The data in ${dataDir} was written by Temporal ${recorded}, and ${binary} is ${version}, which does not migrate it. ` +
      `Point TEMPODAG_TEMPORAL_BIN at a temporal program with server ${recorded}, or start afresh with another --data. ` +
      `To try ${version} on this data, copy the folder first, and remove ${file}.`,
  );
}
