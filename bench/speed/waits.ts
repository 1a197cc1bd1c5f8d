// 1,000 waits for one DAG: all in one run, and each in a run of its own. The time is from the end of that DAG's run until
// Temporal has recorded the last release in a waiting run's history. That run has then yet to act on it.
import { setTimeout as sleep } from 'node:timers/promises';
import { unsentReleases } from '../../src/core/keeper/index.js';
import { readKeeper } from '../../src/temporal/keeper.js';
import { onStage } from '../stage.js';
import { startBaseline, startTempodag, temporalOf } from './contenders.js';
import type { Figures } from './figures.js';
import { FIRST_DAY, LAST_DAY } from './shapes.js';
import { tsToMs } from '@temporalio/common';
import { runId } from '../../src/protocol/names.js';
import { RUN_SIGNALS } from '../../src/protocol/run.js';
import { mapCalls } from '../../src/temporal/map-calls.js';

const WAITS = 1000;
const HOUR_MS = 3_600_000;
const SHAPES = {
  'in one run': { id: 'together', runs: 1, rounds: 3 },
  'in 1,000 runs': { id: 'apart', runs: WAITS, rounds: 1 },
};

const SOURCE = `import { dag, task, waitFor } from 'tempodag';
const span = { start: '${FIRST_DAY}', end: '${LAST_DAY}' };
const waiting = (id, length) =>
  dag({ id, schedule: '@hourly', ...span, maxActiveRuns: ${WAITS}, tasks: Array.from({ length }, (_, n) => waitFor({ id: 'w' + n, dag: 'source' })) });
export default [
  dag({ id: 'source', schedule: '@yearly', ...span, tasks: [task({ id: 'only', run() {} })] }),
  waiting('together', ${WAITS}),
  waiting('apart', 1),
];`;

export function waits(figures: Figures): Promise<void> {
  return onStage({ 'dags/all.ts': SOURCE }, async (stage) => {
    const { client } = stage;
    const [temporal, theirs] = await Promise.all([temporalOf(stage), startBaseline(stage), startTempodag(stage)]);
    let year = new Date(FIRST_DAY).getUTCFullYear();

    async function unreleased(): Promise<number> {
      const { watches, outbox } = (await readKeeper(temporal, 'source'))!.state;
      return watches.length + unsentReleases(outbox).length;
    }

    async function lastRelease(workflowId: string): Promise<number> {
      const { events } = await temporal.workflow.getHandle(workflowId).fetchHistory();
      const last = events!.findLast(
        (event) => event.workflowExecutionSignaledEventAttributes?.signalName === RUN_SIGNALS.releases,
      );
      return tsToMs(last!.eventTime);
    }

    async function once(dagId: string, runs: number) {
      const first = Date.UTC(year++);
      const [from, to] = [new Date(first).toISOString(), new Date(first + (runs - 1) * HOUR_MS).toISOString()];
      await client.backfill(dagId, { from, to, maxActive: runs });
      while ((await unreleased()) < WAITS) await sleep(1000);
      await client.trigger('source', { date: from });
      while ((await unreleased()) > 0) await sleep(200);
      const dates = Array.from({ length: runs }, (_, hour) => first + hour * HOUR_MS);
      const released = Math.max(...(await mapCalls(dates, (date) => lastRelease(runId(dagId, date)))));
      const succeededAt = Date.parse((await client.wait('source', from)).endedAt!);
      return { seconds: (released - succeededAt) / 1000 };
    }

    const baseline = 'baseline fan1000, beside waits';
    await figures.interleave(3, { [baseline]: () => theirs.run('fan1000') });
    for (const [shape, { id, runs, rounds }] of Object.entries(SHAPES)) {
      const name = `1,000 waits ${shape}`;
      await figures.interleave(rounds, { [name]: () => once(id, runs) });
      figures.ratio(name, baseline, 1);
    }
  });
}
