import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { CLI } from '../support/project.js';
import { freePort, testServer } from '../support/server.js';
import { stage } from './stage.js';

const START = Date.parse('2020-01-01T00:00Z');
const iso = (minute: number) => new Date(START + minute * 60_000).toISOString();

/** Counts the runs in JSON without holding it, and checks that they are in order and that it ends. */
async function countRuns(chunks: AsyncIterable<Uint8Array>) {
  let [count, last, rest] = [0, '', ''];
  for await (const chunk of chunks) {
    const pieces = (rest + Buffer.from(chunk).toString()).split('"logicalDate":');
    rest = pieces.pop();
    count += pieces.length;
    for (const piece of pieces) {
      const date = /^ ?"([^"]+)"/.exec(piece)?.[1] ?? last;
      if (date < last) throw new Error(`${date} comes after ${last}`);
      last = date;
    }
  }
  expect(rest).toMatch(/\]\s*\}?\s*$/);
  return count;
}

/** One DAG has `runs` runs and another a tenth of that. Each way to list them must fit in the heap. */
export async function listManyRuns(runs: number, heapMegabytes: number) {
  const server = await testServer();
  const source = (id: string, minutes: number) =>
    `export const ${id} = dag({ id: '${id}', schedule: t.every('${minutes}m'), start: '${iso(0)}', end: '${iso(runs)}',
      tasks: [step('a')] });`;
  const { project, client, deploy } = await stage(server, source('often', 1) + source('seldom', 10));
  await deploy();
  const range = { from: iso(0), to: iso(runs - 1) };
  for (const dagId of ['often', 'seldom']) await client.mark(dagId, range, { as: 'success' });
  const worker = await project.worker();
  await expect
    .poll(async () => (await client.dags()).map(({ lastRun }) => lastRun?.state))
    .toEqual(['success', 'success']);
  await worker.kill();
  expect((await client.runs({ limit: 11 })).map(({ runId }) => runId).slice(0, 3)).toEqual([
    `often/${iso(runs - 10)}`,
    `seldom/${iso(runs - 10)}`,
    `often/${iso(runs - 9)}`,
  ]);

  const heap = `--max-old-space-size=${heapMegabytes}`;
  const printed = async (line: string) => {
    const { code, all } = await project.shell(`'${process.execPath}' ${heap} '${CLI}' ${line} --json > out.json`);
    expect(code, all).toBe(0);
    return countRuns(createReadStream(join(project.dir, 'out.json')));
  };
  expect(await printed('runs')).toBe(runs + runs / 10);
  expect(await printed(`rerun often --from ${range.from} --to ${range.to} --dry-run`)).toBe(runs);

  const port = await freePort();
  await project.start(['ui', '--port', String(port)], { NODE_OPTIONS: heap }).waitFor(/^ready/m);
  const api = `http://127.0.0.1:${port}/api`;
  expect(await countRuns((await fetch(`${api}/runs`)).body)).toBe(runs + runs / 10);
  const body = JSON.stringify({ dates: range, dryRun: true });
  const post = { method: 'POST', headers: { 'content-type': 'application/json' }, body };
  expect(await countRuns((await fetch(`${api}/dags/often/rerun`, post)).body)).toBe(runs);
}
