// Many one-task DAGs that are due at the same moment, beside as many Schedules. Each round has a server of its own.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { mapCalls } from '../../src/temporal/map-calls.js';
import { onStage, type Stage } from '../stage.js';
import { startBaseline, startTempodag, temporalOf, timed } from './contenders.js';
import type { Figures, Sample } from './figures.js';
import { projectOf } from './project.js';
import { DAY_MS, numbered, STARTS_FILE } from './shapes.js';

const WARM_UPS = 3;
/** For a server and a worker to start and be warmed. */
const LEAD_SECONDS = 35;
/** Keepers go on working for a while after a first deploy. */
const AFTERMATH = 1.7;
/** What the first round allows for deploying each DAG. Later rounds go by what that took. */
const FIRST_SECONDS_EACH = 0.15;

/** The moment is part of each DAG, so it is chosen before they are deployed. */
const dueAfter = (seconds: number) => Math.ceil(Date.now() / 1000 + LEAD_SECONDS + seconds) * 1000;

/** From `due` until `count` tasks have started. `meanwhile` is called again and again. */
async function untilAllStarted({ dir }: Stage, due: number, count: number, meanwhile?: () => Promise<void>) {
  if (Date.now() > due) throw new Error('The deploy took until after its DAGs were due. Leave the machine idle.');
  await sleep(due - Date.now());
  for (;;) {
    await sleep(3000);
    const starts = (await readFile(join(dir, STARTS_FILE), 'utf8')).split('\n').slice(0, -1).map(Number);
    if (starts.length >= count) return { seconds: (Math.max(...starts) - due) / 1000 };
    await meanwhile?.();
  }
}

function baseline(count: number, secondsEach: number): Promise<Sample> {
  return onStage({ [STARTS_FILE]: '' }, async (stage) => {
    const due = dueAfter(count * secondsEach);
    const [theirs, temporal] = await Promise.all([startBaseline(stage), temporalOf(stage)]);
    for (let round = 0; round < WARM_UPS; round++) await theirs.run('layered60');
    await mapCalls(numbered('due', count), (scheduleId) =>
      temporal.schedule.create({
        scheduleId,
        spec: { intervals: [{ every: DAY_MS, offset: due % DAY_MS }] },
        action: { type: 'startWorkflow', workflowType: 'scheduled', taskQueue: 'baseline' },
      }),
    );
    return untilAllStarted(stage, due, count);
  });
}

export async function midnight(figures: Figures, dags = 1000): Promise<void> {
  let secondsEach = FIRST_SECONDS_EACH;

  function ours(count: number): Promise<Sample> {
    const due = dueAfter(count * secondsEach);
    const ids = numbered('due', count);
    const project = projectOf(`[graphDag('layered60'), ...${JSON.stringify(ids)}.map((id) => dueDag(id, ${due}))]`);
    return onStage({ ...project, [STARTS_FILE]: '' }, async (stage) => {
      const { run, deploySeconds } = await startTempodag(stage);
      secondsEach = (AFTERMATH * deploySeconds) / count;
      for (let round = 0; round < WARM_UPS; round++) await run('layered60');
      return untilAllStarted(stage, due, count, () =>
        figures.interleave(1, {
          [`one DAG shown during midnight${count}`]: timed(() => stage.client.dag(ids.at(-1)!)),
        }),
      );
    });
  }

  const [few, all] = [`midnight${dags / 10}`, `midnight${dags}`];
  await figures.interleave(1, {
    [few]: () => ours(dags / 10),
    [all]: () => ours(dags),
    // A deploy starts a keeper too.
    [`baseline ${all}`]: () => baseline(dags, secondsEach / 3),
  });
  figures.ratio(all, `baseline ${all}`, 1);
  figures.ratio(all, few, 11);
}
