import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { packagePath } from '../../src/base/package-path.js';
import { scratchFolder } from '../support/folder.js';
import { runProcess, startProcess } from '../support/process.js';
import { freePort } from '../support/server.js';

export const REQUIRED = { TEMPODAG_UI_TOKEN: 'a-long-random-token', POSTGRES_PASSWORD: 'a-long-random-password' };

/** Runs `docker-compose config` on our file, beside a `.env` with these settings. */
export function composeConfig(settings: Record<string, string>) {
  const lines = Object.entries(settings).map(([name, value]) => `${name}=${value}\n`);
  const cwd = scratchFolder({
    '.env': lines.join(''),
    'docker-compose.yml': readFileSync(packagePath('docker-compose.yml'), 'utf8'),
  });
  const args = ['--project-name', 'test', 'config', '--format', 'json'];
  // Compose prefers the shell's variables to those in the file.
  const env = Object.fromEntries(Object.keys(settings).map((name) => [name, undefined]));
  return runProcess('docker-compose', args, { cwd, env });
}

export async function servicesWith(settings = {}) {
  const { code, stdout, stderr } = await composeConfig({ ...REQUIRED, ...settings });
  expect([code, stderr]).toEqual([0, '']);
  return JSON.parse(stdout).services;
}

/** The file that the Dockerfile would make the `tempodag` command, in an image of the project at `cwd`. */
async function commandIn(cwd: string) {
  const [, expression] = /node -p "(.*)"\)"/.exec(readFileSync(packagePath('Dockerfile'), 'utf8'))!;
  return (await runProcess(process.execPath, ['-p', expression], { cwd })).stdout.trim();
}

/**
 * Stands in for a Docker engine: it runs a service's own command, variables and health check as a process in `cwd`.
 * Only the server's address, the volumes and the ports change, and everything listens on loopback.
 */
export async function localEngine(server: { address: string }, cwd: string) {
  const cli = await commandIn(cwd);
  const volumes = { store: scratchFolder() };

  async function start({ command, environment, healthcheck, volumes: mounts = [] }) {
    const port = await freePort();
    const place = (text: string) => {
      const mount = mounts.find(({ target }) => target === text);
      return mount
        ? volumes[mount.source]
        : text.replace('temporal:7233', server.address).replace('0.0.0.0', '127.0.0.1');
    };
    const ownPort = command.find((word) => /^\d+$/.test(word));
    const env = Object.fromEntries(Object.entries(environment).map(([name, value]) => [name, place(value)]));
    const run = (words: string[]) => {
      const [program, ...args] = words.map((word) => place(word).replaceAll('$$', '$'));
      const placed = ownPort ? args.map((arg) => arg.replace(new RegExp(`\\b${ownPort}\\b`), `${port}`)) : args;
      return program === 'tempodag'
        ? startProcess(process.execPath, [cli, ...placed], { cwd, env })
        : startProcess(program, placed, { cwd, env });
    };
    const isHealthy = async () => (await run(healthcheck.test.slice(1)).result()).code === 0;
    return { ...run(command), port, isHealthy };
  }

  return { volumes, start };
}
