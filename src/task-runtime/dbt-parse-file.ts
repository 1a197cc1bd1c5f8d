// dbt parses the whole project again whenever its vars change, as they do with each interval. So a run's first task
// leaves its parse file here for the others.
import { createHash, randomUUID } from 'node:crypto';
import { copyFile, mkdir, readdir, rename, rm, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';

const NAME = 'partial_parse.msgpack';
const KEPT = 32;

const folder = () => join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'tempodag', 'dbt');
const pathOf = (key: string) => join(folder(), createHash('sha256').update(key).digest('hex'));

/** dbt checks for itself that the file fits the project. Without one it is only slower. */
export const lendParseFile = (key: string, target: string): Promise<void> =>
  copyFile(pathOf(key), join(target, NAME)).catch(() => {});

export async function keepParseFile(key: string, target: string): Promise<void> {
  await mkdir(folder(), { recursive: true, mode: 0o700 });
  const draft = join(folder(), randomUUID());
  await copyFile(join(target, NAME), draft);
  await rename(draft, pathOf(key));
  const paths = (await readdir(folder())).map((name) => join(folder(), name));
  const times = await Promise.all(paths.map(async (path) => ({ path, at: (await stat(path)).mtimeMs })));
  for (const { path } of times.sort((a, b) => b.at - a.at).slice(KEPT)) await rm(path, { force: true });
}
