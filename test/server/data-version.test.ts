import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startServer } from '../../src/server/server.js';
import { scratchFolder, writeFiles } from '../support/folder.js';

test('a data folder records its server, and another version does not open it', async () => {
  const dataDir = scratchFolder();
  await (await startServer({ dataDir, synced: false })).stop();
  expect(readFileSync(join(dataDir, 'server.version'), 'utf8')).toMatch(/^1\.\d+\n$/);

  writeFiles(dataDir, { 'server.version': '1.2\n' });
  for (let tries = 0; tries < 2; tries++) {
    await expect(startServer({ dataDir })).rejects.toThrow(/written by Temporal 1\.2, .* does not migrate it/);
  }
});
