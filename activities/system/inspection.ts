// Reads from runs what they did not, or could not, tell their keeper.
import type { Client } from '@temporalio/client';
import { findMissingBuild } from '../../src/temporal/builds.js';
import { ifFound } from '../../src/temporal/service.js';
import { describeIfAny } from '../../src/temporal/describe.js';
import { readResults } from '../../src/temporal/run-reader.js';
import { isOpen, memoOf, recordFrom } from '../../src/temporal/run-source.js';
import { terminationOf } from '../../src/temporal/termination.js';
import { type LastReport, RUN_SIGNALS } from '../../src/protocol/run.js';
import { lastReportOf, outcomeOfTask } from '../../src/core/run/index.js';
import type { LookedUp } from '../../src/core/keeper/index.js';

export interface Inspection {
  project: string;
  tracked: string[];
  runs: { runId: string; date: number; pass: number }[];
}

export interface EndedPass {
  runId: string;
  date: number;
  rerun: number;
}

export function inspectionActivities(temporal: Client) {
  /** The last report of a pass that has closed. An open one cannot see that its build has no worker, and is told. */
  async function lastReport(
    { project, tracked }: Inspection,
    { runId, date, pass }: Inspection['runs'][number],
  ): Promise<LastReport[]> {
    const run = await describeIfAny(temporal, runId);
    if (run && isOpen(run)) {
      const build = await findMissingBuild(temporal, project, run);
      if (build) await ifFound(temporal.workflow.getHandle(run.workflowId).signal(RUN_SIGNALS.buildMissing, build));
      return [];
    }
    const terminated = run && (await terminationOf(temporal, run));
    const record = run && !terminated ? await recordFrom(temporal, run) : undefined;
    return [lastReportOf({ date, pass, rerun: run && memoOf(run).rerun }, record, tracked, terminated)];
  }

  async function lookUp({ runId, date, rerun }: EndedPass, task: string): Promise<LookedUp> {
    const record = await readResults(temporal, { runId, rerun });
    return { date, outcome: record && outcomeOfTask(record, task) };
  }

  return {
    async inspectRuns(request: Inspection) {
      return (await Promise.all(request.runs.map((run) => lastReport(request, run)))).flat();
    },

    lookUpTask: ({ task, passes }: { task: string; passes: EndedPass[] }): Promise<LookedUp[]> =>
      Promise.all(passes.map((pass) => lookUp(pass, task))),
  };
}
