// Gives the deployed DAGs of the UI benchmark their runs. A date that no view opens is marked, and not run: the ledger
// has the same range of successes either way.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { pagesOf } from '../src/base/pages.js';
import type { TempodagClient } from '../src/client/index.js';
import type { Request } from '../src/protocol/requests.js';
import { requestSignal, signalKeeper } from '../src/temporal/keeper.js';
import { mapCalls } from '../src/temporal/map-calls.js';
import { BLOCKED_RUNS, day, RECENT_RUNS, RUNS_IN_VIEW, type Sizes } from './ui-dags.js';

const DAGS_AT_ONCE = 50;

const days = (first: number, last: number) => ({ from: day(Math.max(0, first)), to: day(last) });

export const halfWay = ({ runs }: Sizes) => Math.floor(runs / 2);

export function seedingSteps(client: TempodagClient, temporal: Client, sizes: Sizes) {
  const many = async () => (await client.family(['team_*', 'tenant.*']).dags()).map(({ dagId }) => dagId);

  async function run(dagId: string, first: number, last: number): Promise<void> {
    const { id } = await client.backfill(dagId, { ...days(first, last), reprocess: 'all' });
    const { state } = await client.waitForBackfill(dagId, id);
    if (state !== 'success') throw new Error(`The backfill of ${dagId} ended as ${state}.`);
  }

  return {
    'a run of each DAG, and its older dates': async () => {
      // Straight to the keepers, since a command first asks for the DAG's Schedule and then waits for an answer.
      const [from, date] = [Date.parse(day(0)), Date.parse(day(RECENT_RUNS - 1))];
      const decision = { action: 'marked', by: 'bench', at: new Date().toISOString() } as const;
      const requests: Request[] = [
        { type: 'mark', dates: [{ from, to: date }], tasks: [], mark: { as: 'success', decision } },
        { type: 'trigger', date, moment: Date.now() },
      ];
      for (const some of pagesOf(await many(), DAGS_AT_ONCE)) {
        await mapCalls(some, async (dagId) => {
          for (const request of requests) await signalKeeper(temporal, dagId, requestSignal(request));
        });
        const last = { dagId: some.at(-1), from: day(RECENT_RUNS - 1), state: 'success' } as const;
        while ((await client.runs(last)).length === 0) await sleep(500);
      }
      while ((await client.dags()).some((dag) => dag.activeRuns + dag.queuedRuns > 0)) await sleep(2000);
    },
    'the failures, and what they block': async () => {
      for (const dagId of ['broken', 'blocked']) await client.backfill(dagId, days(0, BLOCKED_RUNS - 1));
    },
    'the map and the log': () => run('wide', 0, 0),
    'the DAG of 60 tasks': async () => {
      await client.mark('long', days(0, sizes.runs - 1), { as: 'success' });
      for (const last of [halfWay(sizes), sizes.runs - 1]) await run('long', last - RUNS_IN_VIEW + 1, last);
    },
  };
}
