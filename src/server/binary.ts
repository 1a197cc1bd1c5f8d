import { constants } from 'node:fs';
import { access, mkdir, mkdtemp, readdir, rename, rm, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { TempodagError } from '../base/errors.js';

const EXE = process.platform === 'win32' ? '.exe' : '';
/** The one that the tests run, with server 1.31. */
const CLI_VERSION = '1.7.0';
const CONDA_CLIENTS = ['micromamba', 'mamba', 'conda'];

/** Finds the `temporal` program, and installs it into our cache if the machine has none. */
export async function findTemporal(onMessage?: (text: string) => void, env = process.env): Promise<string> {
  const named = env.TEMPODAG_TEMPORAL_BIN;
  if (named) {
    if (await isProgram(named)) return resolve(named);
    throw new TempodagError(
      'bad_input',
      `TEMPODAG_TEMPORAL_BIN is "${named}", which is not a program. Point it at the temporal binary, or unset it.`,
    );
  }
  const cache = join(env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'tempodag');
  const path = (env.PATH ?? '').split(delimiter).filter(Boolean);
  return (await findIn([...path, cache], 'temporal')) ?? (await install(cache, path, onMessage));
}

async function install(cache: string, path: string[], onMessage?: (text: string) => void): Promise<string> {
  const sources: { name: string; fetch: (folder: string) => Promise<string> }[] = [];
  for (const name of CONDA_CLIENTS) {
    const client = await findIn(path, name);
    if (client) sources.push({ name: `conda-forge with ${name}`, fetch: (folder) => fromCondaForge(client, folder) });
  }
  sources.push({ name: "Temporal's download site", fetch: fromSdkDownload });

  await mkdir(cache, { recursive: true });
  const target = join(cache, `temporal${EXE}`);
  const failures: string[] = [];
  for (const { name, fetch } of sources) {
    onMessage?.(`Installing the Temporal server from ${name} into ${cache}. This happens once.`);
    const folder = await mkdtemp(join(cache, 'install-'));
    try {
      // The rename is atomic, so an interrupted or concurrent install never leaves half a program.
      await rename(await fetch(folder), target);
      return target;
    } catch (error) {
      failures.push(`  ${name}: ${(error as Error).message.trim().split('\n').at(-1)}`);
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }
  throw new TempodagError(
    'unreachable',
    `The temporal program is not on the PATH, and could not be installed:\n${failures.join('\n')}\n` +
      'Install it (https://docs.temporal.io/cli), or set TEMPODAG_TEMPORAL_BIN to its path.',
  );
}

async function fromCondaForge(client: string, folder: string): Promise<string> {
  const { execa } = await import('execa');
  const prefix = join(folder, 'env');
  await execa(client, [
    'create',
    '-y',
    '-p',
    prefix,
    '--override-channels',
    '-c',
    'conda-forge',
    `temporalio-cli=${CLI_VERSION}`,
  ]);
  const program = await findIn([join(prefix, 'bin'), join(prefix, 'Library', 'bin')], 'temporal');
  if (!program) throw new Error('the package temporalio-cli holds no temporal program');
  return program;
}

/** The SDK downloads only as part of starting a server, so start one and keep the file. */
async function fromSdkDownload(folder: string): Promise<string> {
  const { TestWorkflowEnvironment } = await import('@temporalio/testing');
  const environment = await TestWorkflowEnvironment.createLocal({
    server: {
      executable: { type: 'cached-download', downloadDir: folder, version: `v${CLI_VERSION}` },
      log: { format: 'json', level: 'never' },
    },
  });
  await environment.teardown();
  const file = (await readdir(folder)).find((name) => name.startsWith(`temporal-v${CLI_VERSION}`));
  if (!file) throw new Error('the download left no program');
  return join(folder, file);
}

async function findIn(folders: string[], name: string): Promise<string | undefined> {
  for (const folder of folders) {
    const path = resolve(folder, name + EXE);
    if (await isProgram(path)) return path;
  }
  return undefined;
}

function isProgram(path: string): Promise<boolean> {
  return access(path, constants.X_OK)
    .then(async () => (await stat(path)).isFile())
    .catch(() => false);
}
