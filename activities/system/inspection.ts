// Reads from runs what they did not, or could not, tell their keeper.
import type { Client } from '@temporalio/client';
import { describeRun, readRun } from '../../src/client/run-reader.js';
import { progressOf } from '../../src/engine/record.js';
import type { LookedUp } from '../../src/ledger/watches.js';
import { runId } from '../../src/protocol/names.js';
import type { RunProgress } from '../../src/protocol/run.js';

export function inspectionActivities(temporal: Client) {
  /** The last report of a pass that has closed. */
  async function lastReport(dagId: string, date: number, pass: number, tracked: string[]): Promise<RunProgress[]> {
    const id = runId(dagId, date);
    const run = await describeRun(temporal, id);
    if (run?.open) return [];
    const record = run && run.status !== 'TERMINATED' ? await readRun(temporal, id) : undefined;
    const report = record && progressOf(record, tracked);
    if (report?.outcome) return [{ ...report, pass }];
    // Whoever terminated it meant its orders to end too.
    const applied = Number.MAX_SAFE_INTEGER;
    const rerun = run?.memo.rerun ?? pass;
    return [{ logicalDate: date, pass, serial: 0, rerun, applied, tasks: {}, stalled: false, outcome: 'cancelled' }];
  }

  async function lookUp(dagId: string, date: number, task: string): Promise<LookedUp> {
    const record = await readRun(temporal, runId(dagId, date));
    if (!record) return { date };
    const { tasks, outcome } = progressOf(record, [task]);
    // A run that ended without this task was made before the task was.
    return { date, outcome: Object.hasOwn(tasks, task) ? tasks[task] : outcome ? 'skipped' : 'failed' };
  }

  return {
    async inspectRuns(request: { dagId: string; tracked: string[]; runs: { date: number; pass: number }[] }) {
      const { dagId, tracked, runs } = request;
      return (await Promise.all(runs.map(({ date, pass }) => lastReport(dagId, date, pass, tracked)))).flat();
    },

    lookUpTask: ({ dagId, task, dates }: { dagId: string; task: string; dates: number[] }): Promise<LookedUp[]> =>
      Promise.all(dates.map((date) => lookUp(dagId, date, task))),
  };
}
