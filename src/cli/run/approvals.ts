import { approve } from '../../client/operate/approve.js';
import type { ClientContext } from '../../temporal/context.js';
import type { Plan } from '../../protocol/plan.js';
import { policyOf } from '../../protocol/policy.js';
import type { RunReport } from '../../protocol/report.js';
import { askYesNo, canAsk } from '../confirm.js';
import { plain, plainLines } from '../format/text.js';
import type { Live } from '../live.js';
import { warn } from '../output.js';

/** Gets a decision on each approval that waits, one at a time. */
export function answerApprovals(context: ClientContext, plan: Plan, live: Live, flags: { approve?: boolean }) {
  const approvals = plan.tasks.filter(({ kind }) => kind === 'approval');
  const handled = new Set<string>();
  let asking: { id: string; over: AbortController } | undefined;

  async function decide(
    id: string,
    message: string | undefined,
    timeout: number | undefined,
    signal: AbortSignal,
  ): Promise<boolean | undefined> {
    if (flags.approve) return true;
    const above = message ? `${plainLines(message).trimEnd()}\n` : '';
    if (canAsk()) return live.aside(() => askYesNo(`${above}Approve ${id}?`, signal));
    const next = timeout === undefined ? 'so it is rejected' : 'so it waits for its timeout';
    warn(
      `${id} needs approval${message ? ` (${plain(message)})` : ''} and there is no terminal to ask on, ${next}. To approve it, run again with --approve.`,
    );
    return timeout === undefined ? false : undefined;
  }

  return {
    update(run: RunReport): void {
      const waits = (id: string) => run.tasks[id]?.state === 'waiting';
      if (asking && !waits(asking.id)) asking.over.abort();
      const task = asking ? undefined : approvals.find(({ id }) => waits(id) && !handled.has(id));
      if (!task) return;
      handled.add(task.id);
      asking = { id: task.id, over: new AbortController() };
      decide(task.id, run.tasks[task.id]?.message, policyOf(plan, task).timeout, asking.over.signal)
        .then(async (yes) => {
          if (yes !== undefined) await approve(context, run.runId, task.id, { reject: !yes });
        })
        .catch((error: Error) => warn(error.message))
        .finally(() => (asking = undefined));
    },
    close: () => asking?.over.abort(),
  };
}
