// Runs against the baseline. Each part has a fresh server and fresh workers, which are warmed before they are timed.
import type { ServerOptions } from '../../src/server/server.js';
import { onStage } from '../stage.js';
import { startBaseline, startTempodag } from './contenders.js';
import type { Figures } from './figures.js';
import { projectOf } from './project.js';
import type { GraphName } from './shapes.js';

type Sides = { ours: Awaited<ReturnType<typeof startTempodag>>; theirs: Awaited<ReturnType<typeof startBaseline>> };

const WARM_UPS = 5;

function withBothSides(dags: string[], use: (sides: Sides) => Promise<void>): Promise<void> {
  return onStage(projectOf(`[graphDag('layered60', 'warm'), ${dags.join(', ')}]`), async (stage) => {
    const [ours, theirs] = await Promise.all([startTempodag(stage), startBaseline(stage)]);
    for (let round = 0; round < WARM_UPS; round++) await Promise.all([ours.run('warm'), theirs.run('layered60')]);
    await use({ ours, theirs });
  });
}

const graphs = (...names: GraphName[]) => names.map((name) => `graphDag('${name}')`);
const pair = ({ ours, theirs }: Sides, name: GraphName) => ({
  [name]: () => ours.run(name),
  [`baseline ${name}`]: () => theirs.run(name),
});

export async function small(figures: Figures): Promise<void> {
  await withBothSides(graphs('chain3', 'chain100', 'layered60'), async (sides) => {
    await figures.interleave(15, pair(sides, 'chain3'));
    await figures.interleave(15, pair(sides, 'layered60'));
    await figures.interleave(9, pair(sides, 'chain100'));
  });
  const untuned = 'baseline chain100, server as shipped';
  await onStage(
    {},
    async (stage) => {
      const theirs = await startBaseline(stage);
      await theirs.run('layered60');
      await figures.interleave(3, { [untuned]: () => theirs.run('chain100') });
    },
    { tuned: false },
  );
  figures.ratio('layered60', 'baseline layered60', 1.2);
  figures.ratio('chain100', 'baseline chain100', 0.6);
  figures.ratio('chain100', untuned, 0.35);
}

export async function wide(figures: Figures): Promise<void> {
  await withBothSides(graphs('fan1000'), (sides) => figures.interleave(5, pair(sides, 'fan1000')));
  await withBothSides([`mapDag('map10k', 10_000)`, `mapDag('map100k', 100_000)`], ({ ours }) =>
    figures.interleave(3, { map10k: () => ours.run('map10k'), map100k: () => ours.run('map100k') }),
  );
  await withBothSides(graphs('fan10000'), ({ ours }) =>
    figures.interleave(3, { fan10000: () => ours.run('fan10000') }),
  );
  figures.ratio('fan1000', 'baseline fan1000', 0.8);
  figures.ratio('map100k', 'baseline fan1000', 3);
  figures.ratio('map100k', 'map10k', 12);
  figures.target('map100k, peak MB', figures.megabytes('map100k'), 700);
  figures.ratio('fan10000', 'fan1000', 12);
}

/** What it costs that the embedded server syncs each commit. The disk is that of the temporary folder. */
export async function sync(figures: Figures): Promise<void> {
  const names = ['layered60', 'chain100'] as const;
  const onServer = (options: ServerOptions, use: (ours: Sides['ours']) => Promise<void>) =>
    onStage(
      projectOf(`[${graphs(...names).join(', ')}]`),
      async (stage) => {
        const ours = await startTempodag(stage);
        for (let round = 0; round < WARM_UPS; round++) await ours.run('layered60');
        await use(ours);
      },
      options,
    );
  await onServer({ synced: true }, (synced) =>
    onServer({ synced: false }, async (unsynced) => {
      for (const name of names) {
        await figures.interleave(9, {
          [`synced ${name}`]: () => synced.run(name),
          [`unsynced ${name}`]: () => unsynced.run(name),
        });
        figures.ratio(`synced ${name}`, `unsynced ${name}`, 1.25);
      }
    }),
  );
}

export async function backfill(figures: Figures): Promise<void> {
  await withBothSides(graphs('chain3'), ({ ours, theirs }) =>
    figures.interleave(3, { backfill1000: ours.backfill, 'baseline backfill1000': theirs.backfill }),
  );
  figures.ratio('backfill1000', 'baseline backfill1000', 1.1);
}
