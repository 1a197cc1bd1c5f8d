// What DAGs cost while none is due, and how commands grow with their number. One project has a tenth of them, and then all.
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { keeperId } from '../../src/protocol/names.js';
import { mapCalls } from '../../src/temporal/map-calls.js';
import { onStage, type Stage } from '../stage.js';
import { temporalOf, timed } from './contenders.js';
import type { Figures } from './figures.js';
import { treeMemory } from './memory.js';
import { projectOf } from './project.js';
import { DAY_MS, numbered } from './shapes.js';

/** A new keeper sets a timer to look for its Schedule. */
const LAST_TIMER_MS = 6000;
const WATCH_MS = 15_000;

async function countEvents(temporal: Client, ids: string[]): Promise<number> {
  const keepers = await mapCalls(ids, (id) => temporal.workflow.getHandle(keeperId(id)).describe());
  return keepers.reduce((sum, { historyLength }) => sum + historyLength, 0);
}

/** Until every keeper has had its ledger copied, and so has done all that a first deploy causes. */
async function untilSettled({ clientOptions }: Stage, count: number): Promise<void> {
  const copies = async () =>
    (await readdir(clientOptions.store, { recursive: true }).catch(() => [])).filter((path) =>
      /ledgers.idle/.test(path),
    );
  while ((await copies()).length < count) await sleep(500);
  await sleep(LAST_TIMER_MS);
}

export function idle(figures: Figures, dags = 2000): Promise<void> {
  const due = Math.floor(Date.now() / 1000) * 1000 + DAY_MS;
  const ids = numbered('idle', dags);
  const few = dags / 10;
  const fileOf = (some: string[]) => projectOf(`${JSON.stringify(some)}.map((id) => dueDag(id, ${due}))`);
  const files = { ...fileOf(ids.slice(few)), 'dags/few.ts': fileOf(ids.slice(0, few))['dags/all.ts']! };

  return onStage(files, async (stage) => {
    const temporal = await temporalOf(stage);
    const { pid } = await stage.start('worker');
    for (const [count, added, path] of [
      [few, few, 'dags/few.ts'],
      [dags, dags - few, 'dags'],
    ] as const) {
      const deploy = timed(() => stage.client.deploy(join(stage.dir, path)));
      await figures.interleave(1, { [`first deploy of ${added}`]: deploy });
      await untilSettled(stage, count);
      await figures.interleave(3, { [`unchanged deploy of ${count}`]: deploy });
      await figures.interleave(3, { [`dags of ${count}`]: timed(() => stage.client.dags()) });
    }
    const before = await countEvents(temporal, ids);
    await sleep(WATCH_MS);
    figures.target(`${dags} idle DAGs, events meanwhile`, (await countEvents(temporal, ids)) - before, 0);
    figures.target(`${dags} idle DAGs, MB`, await treeMemory(pid), 800);
    figures.ratio(`first deploy of ${dags - few}`, `first deploy of ${few}`, 10);
    for (const name of ['unchanged deploy', 'dags']) figures.ratio(`${name} of ${dags}`, `${name} of ${few}`, 11);
  });
}
