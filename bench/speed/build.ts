// What `--build` costs: pinned tasks have their own queue, so none is dispatched eagerly.
import { join } from 'node:path';
import { onStage } from '../stage.js';
import { startTempodag } from './contenders.js';
import type { Figures } from './figures.js';
import { projectOf } from './project.js';

const GRAPHS = ['chain100', 'layered60'] as const;
const WARM_UPS = 3;
const BUILD = 'v1';

export function build(figures: Figures): Promise<void> {
  const dags = GRAPHS.map((name) => `graphDag('${name}')`);
  return onStage(projectOf(`[${dags.join(', ')}]`), async (stage) => {
    // One worker serves both sides, since it also takes runs that are not pinned.
    const ours = await startTempodag(stage, '--build', BUILD);
    const on = (name: string, pinnedTo: string) => async () => {
      await stage.client.deploy(join(stage.dir, 'dags'), { build: pinnedTo });
      return ours.run(name);
    };
    for (let round = 0; round < WARM_UPS; round++) await ours.run('layered60');
    for (const name of GRAPHS) {
      await figures.interleave(9, { [`${name}, pinned`]: on(name, BUILD), [`${name}, not pinned`]: on(name, '') });
    }
  });
}
