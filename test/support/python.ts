// A Python environment with the packages in test/requirements.txt. It takes a minute to make, and is then kept.
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { packagePath } from '../../src/base/package-path.js';
import { readProject } from '../../src/define/dbt/project.js';
import { CACHE } from './cache.js';

const REQUIREMENTS = packagePath('test/requirements.txt');

export const VENV = join(
  CACHE,
  `venv-${createHash('sha256').update(readFileSync(REQUIREMENTS)).digest('hex').slice(0, 8)}`,
);
export const inVenv = (program: string) => join(VENV, 'bin', program);

export async function installPythonPackages() {
  // Its scripts hold its path, so it cannot be made elsewhere and moved.
  const finished = join(VENV, 'finished');
  if (existsSync(finished)) return;
  console.log('Installing dbt, ruff and mypy from PyPI.');
  const run = execa({ stdout: 'ignore', stderr: 'inherit' });
  await run('python3', ['-m', 'venv', '--clear', VENV]);
  await run(inVenv('python'), ['-m', 'pip', 'install', '-q', '--disable-pip-version-check', '-r', REQUIREMENTS]);
  writeFileSync(finished, '');
}

/** Gives the example its `.venv` and its manifest, as its README has a person do. */
export async function prepareDbtExample() {
  const cwd = packagePath('examples/shopflow_daily/warehouse');
  if (!existsSync(join(cwd, '.venv'))) {
    rmSync(join(cwd, '.venv'), { force: true });
    symlinkSync(VENV, join(cwd, '.venv'));
  }
  try {
    readProject(cwd, []);
  } catch {
    await execa(inVenv('dbt'), ['parse'], { cwd });
  }
}
