import { chmodSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findTemporal } from '../../src/server/binary.js';
import { scratchFolder } from '../support/folder.js';

const INSTALLS = `#!/bin/sh
PATH=/bin:/usr/bin
echo "$@" > "$0.arguments"
mkdir -p "$4/bin" && echo installed > "$4/bin/temporal" && chmod +x "$4/bin/temporal"`;
const FAILS = '#!/bin/sh\nexit 1';

/** A machine with just these programs. It stops the search before the last resort, which would use the network. */
function machine(programs: Record<string, string>) {
  const root = scratchFolder(programs);
  for (const path of Object.keys(programs)) chmodSync(join(root, path), 0o755);
  const messages: string[] = [];
  const onMessage = (text: string) => {
    if (!text.includes('conda-forge')) throw new Error(text);
    messages.push(text);
  };
  const find = (env = {}) => findTemporal(onMessage, { PATH: join(root, 'bin'), XDG_CACHE_HOME: root, ...env });
  return { root, messages, find };
}

test('prefers the variable to the PATH, and the PATH to the cache', async () => {
  const { root, find } = machine({ own: '', 'bin/temporal': '', 'tempodag/temporal': '' });
  expect(await find({ TEMPODAG_TEMPORAL_BIN: join(root, 'own') })).toBe(join(root, 'own'));
  expect(await find()).toBe(join(root, 'bin/temporal'));
  expect(await find({ PATH: '' })).toBe(join(root, 'tempodag/temporal'));
});

test('refuses a variable that names no program', async () => {
  const { root, find } = machine({ 'bin/temporal': '' });
  await expect(find({ TEMPODAG_TEMPORAL_BIN: root })).rejects.toThrow(`TEMPODAG_TEMPORAL_BIN is "${root}"`);
});

test('installs from conda-forge once, with the first client that works', async () => {
  const { root, messages, find } = machine({ 'bin/micromamba': FAILS, 'bin/conda': INSTALLS });
  expect(readFileSync(await find(), 'utf8')).toBe('installed\n');
  expect(readFileSync(join(root, 'bin/conda.arguments'), 'utf8')).toContain('-c conda-forge temporalio-cli=1.7.0');
  expect(readdirSync(join(root, 'tempodag'))).toEqual(['temporal']);
  await find();
  expect(messages).toEqual([expect.stringContaining('with micromamba'), expect.stringContaining('with conda')]);
});

test("turns to the SDK's download last", async () => {
  await expect(machine({ 'bin/mamba': FAILS }).find()).rejects.toThrow("from Temporal's download site");
});
