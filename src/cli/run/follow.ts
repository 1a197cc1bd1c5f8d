import { setTimeout as sleep } from 'node:timers/promises';
import type { ClientContext } from '../../client/context.js';
import { reportRun } from '../../client/run-detail.js';
import { runId, taskQueue, WORKFLOW_TYPES } from '../../protocol/names.js';
import type { RunReport } from '../../protocol/report.js';
import { MEMO_KEY, type RunMemo, type RunStart } from '../../protocol/run.js';
import { whenAborted } from '../exit.js';
import { colors } from '../format/text.js';
import { createLive, showProgress } from '../live.js';
import { answerApprovals } from './approvals.js';
import { tailTasks } from './tail.js';

const MIN_PAUSE_MS = 200;

/** Starts the run, shows it as it goes, and gives its last report. `stop` cancels it. */
export async function followRun(
  context: ClientContext,
  start: RunStart,
  flags: { json?: boolean; approve?: boolean },
  stop: AbortSignal,
): Promise<RunReport | undefined> {
  const workflowId = runId(start.run.dagId, start.run.logicalDate);
  const live = createLive(flags);
  const progress = showProgress(live);
  const tail = await tailTasks(context, start, live);
  const approvals = answerApprovals(context, start.plan, live, flags);

  const handle = await context.temporal.workflow.start(WORKFLOW_TYPES.run, {
    workflowId,
    taskQueue: taskQueue(start.project),
    args: [start],
    memo: { [MEMO_KEY]: { pass: 0, rerun: 0, version: start.plan.version } satisfies RunMemo },
  });
  // The report tells how it ended.
  const closed = handle.result().catch(() => {});
  const ended = closed.then(() => true);
  void whenAborted(stop).then(() => {
    live.log(colors.yellow('Cancelling, and running any teardown tasks. Press Ctrl-C again to stop at once.'));
    return handle.cancel().catch(() => {});
  });

  try {
    for (let pause = MIN_PAUSE_MS; ;) {
      const last = await Promise.race([ended, sleep(pause, false)]);
      const asked = Date.now();
      const run = await reportRun(context, workflowId, { detail: last ? 'full' : 'history' });
      if (run) {
        await tail(run);
        progress(run);
        approvals.update(run);
      }
      if (last) return run;
      // Reports on a large run take time from the run itself.
      pause = Math.max(MIN_PAUSE_MS, (Date.now() - asked) * 5);
    }
  } finally {
    approvals.close();
    live.clear();
    if (!live.animated && !flags.json) live.log('');
  }
}
