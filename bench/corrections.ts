// `npm run bench:corrections`: two years of hours as wide runs, and a year's correction under 50 DAGs.
import { setTimeout as sleep } from 'node:timers/promises';
import { keeperId } from '../src/protocol/names.js';
import { openContext } from '../src/temporal/connect.js';
import { onStage } from './stage.js';

const READERS = 50;
const ROUNDS = 5;
const YEAR = { from: '2023-01-01', to: '2023-12-31' };

const SOURCE = `import { dag, task, waitFor } from 'tempodag';
const step = (after = []) => [task({ id: 'step', after, run() {} })];
const hours = { schedule: '@hourly', start: '2022-01-01', end: '2023-12-31' };
const days = { schedule: '@daily', start: '2023-01-01', end: '2023-12-31', intervalsPerRun: 366 };
export default [
  dag({ id: 'wide', ...hours, intervalsPerRun: 744, tasks: step() }),
  dag({ id: 'single', ...hours, tasks: step() }),
  dag({ id: 'source', ...hours, intervalsPerRun: 744, tasks: step() }),
  // Half read the hours, and half read one of those.
  ...Array.from({ length: ${READERS} }, (_, n) =>
    dag({ id: 'reader' + n, ...days, tasks: step([waitFor({ dag: n % 2 ? 'reader' + (n - 1) : 'source', lookback: n % 4 === 2 ? '6d' : undefined })]) })),
];`;

async function seconds(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return (performance.now() - began) / 1000;
}

const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1]!;

await onStage({ 'dags/all.ts': SOURCE }, async ({ client, clientOptions, deploy, start, atEnd }) => {
  const ctx = await openContext(clientOptions);
  atEnd(() => ctx.close());
  await deploy();
  await start('worker');
  const load = async (dagId: string, range: { from: string; to: string }) =>
    client.waitForBackfill(dagId, (await client.backfill(dagId, { ...range, reprocess: 'all' })).id);

  const times = { wide: [] as number[], single: [] as number[] };
  for (let round = 0; round < ROUNDS; round++) {
    times.wide.push(await seconds(() => load('wide', { from: '2022-01-01', to: '2023-12-31' })));
    times.single.push(await seconds(() => load('single', { from: '2022-01-01', to: '2022-01-03 01:00' })));
  }
  const [wide, single] = [median(times.wide), median(times.single)];
  console.log(`17,520 hours as 24 runs: ${wide.toFixed(2)} s, ${(wide / single).toFixed(2)} times 50 single runs`);

  const readers = Array.from({ length: READERS }, (_, n) => `reader${n}`);
  // The first windows reach back into the year before.
  await load('source', { ...YEAR, from: '2022-12-01' });
  await Promise.all(readers.map((dagId) => load(dagId, YEAR)));
  const previews = [];
  let rows = 0;
  for (let round = 0; round < ROUNDS; round++) {
    previews.push(
      await seconds(async () => (rows = (await client.rerun('source', YEAR, { dryRun: true })).downstream!.length)),
    );
  }
  console.log(`The preview of a year's correction lists ${rows} repairs in ${median(previews).toFixed(2)} s`);

  let largest = 0;
  const repairing = await seconds(async () => {
    await client.rerun('source', YEAR);
    for (let isOver = false; !isOver; await sleep(500)) {
      for (const dagId of ['source', ...readers.slice(0, 4)]) {
        const { raw } = await ctx.temporal.workflow.getHandle(keeperId(dagId)).describe();
        largest = Math.max(largest, raw.workflowExecutionInfo?.memo?.fields?.tempodag?.data?.length ?? 0);
      }
      const dags = await client.dags();
      isOver = dags.every(
        (dag) =>
          dag.activeRuns + dag.queuedRuns + dag.staleRuns === 0 &&
          (!readers.includes(dag.dagId) || dag.lastRun!.rerun > 0),
      );
    }
  });
  const passes = (await Promise.all(readers.map((dagId) => client.runs({ dagId })))).flat();
  const most = Math.max(...passes.map(({ rerun }) => rerun));
  console.log(
    `Its repair took ${repairing.toFixed(1)} s, with no date past rerun ${most}. The largest memo seen was ${largest} bytes.`,
  );
});
