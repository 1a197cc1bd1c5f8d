import { cpSync, renameSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ASK_QUERY } from '../../src/core/run/index.js';
import { startWorker } from '../../src/worker/worker.js';
import { cleanUpLater } from '../support/cleanup.js';
import { scratchFolder, writeFiles } from '../support/folder.js';
import { testServer } from '../support/server.js';
import { projectOf } from './runs.js';

const server = await testServer();

/** Each of these tasks takes a new process, which loads what is on the disk. */
const isolated = (id: string) => `import { dag, task } from 'tempodag'; import { word } from '../lib/${id}.js';
  export default dag({ id: '${id}', tasks: [task({ id: 'tell', isolate: true, run: () => word })] });`;
const READS = `import { readFileSync } from 'node:fs';
  export default dag({ id: 'reads', files: ['sql/*'], tasks: [
    task({ id: 'tell', run: () => readFileSync(import.meta.dirname + '/../sql/a.sql', 'utf8') })] });`;
const files = {
  'dags/edited.ts': isolated('edited'),
  'dags/kept.ts': isolated('kept'),
  'lib/edited.ts': "export const word = 'old';",
  'lib/kept.ts': "export const word = 'old';",
  'sql/a.sql': 'old',
};
const swap = { 'lib/edited.ts': "export const word = 'new';", 'sql/a.sql': 'new' };

async function serve(project, path = project.dags) {
  const messages: string[] = [];
  const worker = await startWorker({ ...project.clientOptions, path, onMessage: (text) => messages.push(text) });
  cleanUpLater(() => worker.stop({ graceMs: 0 }));
  return { worker, messages };
}

const outputOf = async (run) => (await run.report()).tasks.tell.output;

test('a worker whose files are swapped hands back those DAGs and says why, and serves the others', async () => {
  const project = await projectOf(server, READS, { files });
  const { worker, messages } = await serve(project);
  // This uses up the one process that loaded the old code.
  expect(await outputOf(await project.begin('edited'))).toBe('old');
  project.write(swap);
  await expect
    .poll(async () => (await outputOf(await project.begin('kept')), messages.join()))
    .toMatch(/edited.*Restart/);

  const runs = [await project.begin('edited'), await project.begin('reads')];
  for (const { handle } of runs) {
    const why = async () => (await handle.query(ASK_QUERY, { topic: 'why', started: {} })).answer.why.message;
    await expect.poll(why).toContain('need a restart');
  }
  expect(messages.join()).toMatch(/files of .*reads.* have changed/);
  expect(await outputOf(await project.begin('kept'))).toBe('old');

  await worker.stop({ graceMs: 0 });
  await serve(project);
  expect(await Promise.all(runs.map(outputOf))).toEqual(['new', 'new']);
});

test('a worker stays with its checkout when a link is pointed at another', async () => {
  const project = await projectOf(server, READS, { files });
  const folder = scratchFolder();
  cpSync(project.dir, join(folder, 'next'), { recursive: true });
  writeFiles(join(folder, 'next'), swap);
  symlinkSync(project.dir, join(folder, 'current'));
  const { messages } = await serve(project, join(folder, 'current/dags'));
  symlinkSync(join(folder, 'next'), join(folder, 'link'));
  renameSync(join(folder, 'link'), join(folder, 'current'));
  for (const id of ['edited', 'edited', 'reads']) expect(await outputOf(await project.begin(id))).toBe('old');
  expect(messages).toEqual([]);
});
