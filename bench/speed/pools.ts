// A pool of 4 against `maxParallel: 4`, which costs no message. The worst run on the pool is set against the median.
import { onStage } from '../stage.js';
import { startTempodag } from './contenders.js';
import type { Figures } from './figures.js';

const SHAPES = { slow: { tasks: 100, ms: 300, most: 1.25 }, empty: { tasks: 200, ms: 0, most: 3 } };

const SOURCE = `import { setTimeout as sleep } from 'node:timers/promises';
import { dag, pool, task } from 'tempodag';
const four = pool('four', 4);
export default Object.entries(${JSON.stringify(SHAPES)}).flatMap(([name, { tasks: length, ms }]) => {
  const tasks = (options) => Array.from({ length }, (_, n) => task({ id: 't' + n, ...options, run: () => (ms ? sleep(ms) : undefined) }));
  return [dag({ id: name + '_pool', tasks: tasks({ pool: four }) }), dag({ id: name, maxParallel: 4, tasks: tasks() })];
});`;

export function pools(figures: Figures): Promise<void> {
  return onStage({ 'dags/all.ts': SOURCE }, async (stage) => {
    const ours = await startTempodag(stage);
    await ours.run('empty_pool');
    for (const [name, { most }] of Object.entries(SHAPES)) {
      const [pooled, capped] = [`pool4, ${name}`, `maxParallel 4, ${name}`];
      await figures.interleave(3, { [pooled]: () => ours.run(`${name}_pool`), [capped]: () => ours.run(name) });
      figures.target(`worst ${pooled} / ${capped}`, figures.worst(pooled) / figures.seconds(capped), most);
    }
  });
}
