// Reads from runs what they did not, or could not, tell their keeper.
import type { Client } from '@temporalio/client';
import { describeIfAny } from '../../src/temporal/describe.js';
import { readRun } from '../../src/temporal/run-reader.js';
import { isOpen, memoOf, recordFrom } from '../../src/temporal/run-source.js';
import { terminationOf } from '../../src/temporal/termination.js';
import { runId } from '../../src/protocol/names.js';
import type { LastReport } from '../../src/protocol/run.js';
import { lastReportOf, outcomeOfTask } from '../../src/core/run/index.js';
import type { LookedUp } from '../../src/core/keeper/index.js';

export function inspectionActivities(temporal: Client) {
  /** The last report of a pass that has closed. */
  async function lastReport(dagId: string, date: number, pass: number, tracked: string[]): Promise<LastReport[]> {
    const run = await describeIfAny(temporal, runId(dagId, date));
    if (run && isOpen(run)) return [];
    const terminated = run && (await terminationOf(temporal, run));
    const record = run && !terminated ? await recordFrom(temporal, run) : undefined;
    return [lastReportOf({ date, pass, rerun: run && memoOf(run).rerun }, record, tracked, terminated)];
  }

  async function lookUp(dagId: string, date: number, task: string): Promise<LookedUp> {
    const record = await readRun(temporal, runId(dagId, date));
    return { date, outcome: record && outcomeOfTask(record, task) };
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
