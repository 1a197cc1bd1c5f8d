import { pathToFileURL } from 'node:url';
import { expect } from 'vitest';
import { packagePath } from '../../src/base/package-path.js';
import { runProcess } from '../support/process.js';

export async function succeed(cwd: string, program: string, ...args: string[]) {
  const env = program === 'npm' ? { NODE_EXTRA_CA_CERTS: process.env.REGISTRY_CA_CERTS } : {};
  const { code, stdout, all } = await runProcess(program, args, { cwd, env });
  expect(code, all).toBe(0);
  return stdout;
}

/** The tarball of what is built, or with `npm run test:install` the last commit, which npm takes minutes to build. */
async function source(root: string) {
  if (process.env.INSTALL_FROM === 'git') return `git+${pathToFileURL(packagePath())}`;
  const pack = ['pack', '--ignore-scripts', '--silent', '--pack-destination', root];
  return `./${(await succeed(packagePath(), 'npm', ...pack)).trim().split('\n').at(-1)}`;
}

/** Installs tempodag in `root` as a user would, with these other packages. */
export async function installPacked(root: string, others: string[]) {
  await succeed(root, 'npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', await source(root), ...others);
}
