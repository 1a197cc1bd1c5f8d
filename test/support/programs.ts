// Runs before any test, and installs those of the tests' programs that the machine lacks.
import { existsSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { chromium } from 'playwright-core';
import { cachedFolder } from './cache.js';
import { installPythonPackages, prepareDbtExample } from './python.js';

/** The package on conda-forge, by program. */
const FROM_CONDA_FORGE = {
  temporal: 'temporalio-cli=1.7.0',
  minio: 'minio-server',
  'docker-compose': 'docker-compose',
  python3: 'python=3.12',
};
const MICROMAMBA = 'https://github.com/mamba-org/micromamba-releases/releases/download/2.9.0-0/micromamba';
const PLATFORMS = {
  'linux-x64': 'linux-64',
  'linux-arm64': 'linux-aarch64',
  'darwin-x64': 'osx-64',
  'darwin-arm64': 'osx-arm64',
};

const run = execa({ stdout: 'ignore', stderr: 'inherit', preferLocal: true });

const find = (...names: string[]) =>
  names.flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name))).find(existsSync);

async function downloadMicromamba() {
  const folder = await cachedFolder('micromamba', async (draft) => {
    const response = await fetch(`${MICROMAMBA}-${PLATFORMS[`${process.platform}-${process.arch}`]}`);
    if (!response.ok) throw new Error(`${response.url} answered ${response.status}. Install micromamba yourself.`);
    writeFileSync(join(draft, 'micromamba'), Buffer.from(await response.arrayBuffer()), { mode: 0o755 });
  });
  return join(folder, 'micromamba');
}

/** Gives the folder that holds these packages' programs. */
export async function fromCondaForge(packages: string[], name = packages.join('+').replaceAll('=', '-')) {
  const folder = await cachedFolder(name, async (draft) => {
    console.log(`Installing ${packages.join(', ')} from conda-forge.`);
    const client = find('micromamba', 'mamba', 'conda') ?? (await downloadMicromamba());
    const channel = ['--override-channels', '-c', 'conda-forge'];
    await run(client, ['create', '-y', '-p', join(draft, 'env'), ...channel, ...packages]);
  });
  return join(folder, 'env', 'bin');
}

async function installFromCondaForge() {
  const missing = Object.keys(FROM_CONDA_FORGE).filter((program) => !find(program));
  if (missing.length === 0) return;
  const packages = missing.map((program) => FROM_CONDA_FORGE[program]);
  process.env.PATH += delimiter + (await fromCondaForge(packages, missing.join('+')));
}

/** Root on Debian gets the system's package, which brings the libraries that it needs. Others get Playwright's build. */
async function installChromium() {
  console.log('Installing Chromium.');
  if (process.getuid?.() !== 0 || !find('apt-get')) return run('playwright-core', ['install', 'chromium']);
  const env = { DEBIAN_FRONTEND: 'noninteractive' };
  await run('apt-get', ['update', '-qq']);
  await run('apt-get', ['install', '-y', '-qq', '--no-install-recommends', 'chromium', 'fonts-dejavu-core'], { env });
}

/** The one that `CHROMIUM_BIN` names, the one on the PATH, or Playwright's own. */
export const findChromium = () =>
  process.env.CHROMIUM_BIN ?? find('chromium') ?? [chromium.executablePath()].find(existsSync);

export async function setup() {
  await Promise.all([
    installFromCondaForge().then(installPythonPackages).then(prepareDbtExample),
    findChromium() ?? installChromium(),
  ]);
}
