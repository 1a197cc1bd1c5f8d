import { setTimeout as sleep } from 'node:timers/promises';
import type { ClientContext } from '../../temporal/context.js';
import { unanswered } from '../../temporal/needing-worker.js';
import { reportRun } from '../../client/read/run-detail.js';
import { WORKFLOW_TYPES } from '../../protocol/names.js';
import { toInput } from '../../protocol/release.js';
import type { RunReport } from '../../protocol/report.js';
import type { RunStart } from '../../protocol/run.js';
import { runOptions } from '../../temporal/run-options.js';
import { whenAborted } from '../exit.js';
import { colors } from '../format/text.js';
import { createLive, showProgress } from '../live.js';
import { answerApprovals } from './approvals.js';
import { tailTasks } from './tail.js';

const MIN_PAUSE_MS = 200;
const MAX_PAUSE_MS = 3000;

/** Starts the run, shows it as it goes, and gives its last report. `stop` cancels it. */
export async function followRun(
  context: ClientContext,
  start: RunStart,
  flags: { json?: boolean; approve?: boolean },
  stop: AbortSignal,
): Promise<RunReport | undefined> {
  const options = runOptions(start);
  const { workflowId } = options;
  const live = createLive(flags);
  const progress = showProgress(live);
  const tail = tailTasks(context, start, live);
  const approvals = answerApprovals(context, start.plan, live, flags);

  const handle = await context.temporal.workflow.start(WORKFLOW_TYPES.run, { ...options, args: toInput(start) });
  // The report tells how it ended.
  const ended = Promise.allSettled([handle.result()]).then(() => true);
  void whenAborted(stop).then(() => {
    live.log(colors.yellow('Cancelling, and running any teardown tasks. Press Ctrl-C again to stop at once.'));
    return handle.cancel().catch(() => {});
  });

  async function look(detail: 'brief' | 'full'): Promise<RunReport | undefined> {
    const run = await reportRun(context, workflowId, { detail });
    if (!run) return undefined;
    for (const [id, task] of Object.entries(run.tasks)) {
      await tail(id, task);
      progress.task(id, task);
    }
    progress.run(run);
    approvals.update(run);
    return run;
  }

  try {
    for (let pause = MIN_PAUSE_MS; !(await Promise.race([ended, sleep(pause, false)]));) {
      const asked = Date.now();
      // Our own worker is there, and may only be too busy to answer.
      await look('brief').catch(unanswered);
      // Reports on a large run take time from the run itself.
      pause = Math.min(Math.max(MIN_PAUSE_MS, (Date.now() - asked) * 5), MAX_PAUSE_MS);
    }
    return await look('full');
  } finally {
    approvals.close();
    live.clear();
    if (!live.animated && !flags.json) live.log('');
  }
}
