// Pausing, resuming, cancelling and deleting.
import { setTimeout as sleep } from 'node:timers/promises';
import { keeperId, WORKFLOW_TYPES } from '../../protocol/names.js';
import { KEEPER_SIGNALS, RUN_SIGNALS } from '../../protocol/run.js';
import { ledgerKey } from '../../store/keys.js';
import { removeDag } from '../../store/remove.js';
import { readKeeper, requestSignal, signalKeeper } from '../../temporal/keeper.js';
import { readCopy } from '../../temporal/ledger-copy.js';
import { listSchedules, readSchedule, type ScheduleListing } from '../../temporal/schedule.js';
import { ifFound } from '../../temporal/service.js';
import { sendRequest } from './send-request.js';
import type { ClientContext } from '../../temporal/context.js';
import { resolveRun } from '../read/dates.js';
import { mapCalls } from '../../temporal/map-calls.js';
import { openDag, openUnlessRetired, unknownDag } from '../read/open-dag.js';
import { describeRun } from '../../temporal/run-reader.js';
import type { DateInput } from '../types/index.js';
import { ALL_DATES, idOfSpan, refuse, unsentReleases } from '../../core/keeper/index.js';
import type { CorrectionsMessage } from '../../protocol/corrections.js';
import { serverNow } from '../../base/clock.js';
import { subjectOf, WHOLE_RUN } from '../../protocol/reads.js';

const LISTING_MS = 3_000;
const TEARDOWN_MS = 10_000;

/** Resolves once `holds` does, or the time is up. It slows down, since a namespace allows ten listings a second. */
async function within(ms: number, holds: () => Promise<boolean>): Promise<void> {
  const until = Date.now() + ms;
  for (let pause = 100; !(await holds()) && Date.now() < until; pause = Math.min(1.5 * pause, 1000)) await sleep(pause);
}

/** Waits for Temporal's list to show a change, so that the next command sees it. */
export function awaitListing(ctx: ClientContext, shows: (listed: ScheduleListing) => boolean): Promise<void> {
  return within(LISTING_MS, async () => shows(await listSchedules(ctx.temporal)));
}

export async function setPaused(ctx: ClientContext, dagId: string, paused: boolean): Promise<void> {
  await openUnlessRetired(ctx, dagId);
  await pauseSchedule(ctx, dagId, paused);
  await awaitListing(ctx, (listed) => listed.get(dagId)?.paused === paused);
}

export async function pauseSchedule(ctx: ClientContext, dagId: string, paused: boolean): Promise<void> {
  const schedule = ctx.temporal.schedule.getHandle(dagId);
  await (paused ? schedule.pause('Paused with tempodag') : schedule.unpause('Resumed with tempodag'));
  await signalKeeper(ctx.temporal, dagId, requestSignal({ type: 'nudge' }));
}

/** Resolves to the run's logical date. */
export async function cancel(ctx: ClientContext, dagId: string, date: DateInput): Promise<string> {
  const { ledger } = await openDag(ctx, dagId);
  const { from } = resolveRun(ledger, date);
  await sendRequest(ctx, ledger, { type: 'cancel', date: from });
  return new Date(from).toISOString();
}

/** For a DAG whose ledger is gone, or cannot be read. */
async function listOpenRuns({ temporal }: ClientContext, dagId: string): Promise<string[]> {
  const query = `WorkflowType = '${WORKFLOW_TYPES.run}' AND ExecutionStatus = 'Running' AND WorkflowId STARTS_WITH '${dagId}/'`;
  const ids: string[] = [];
  for await (const { workflowId } of temporal.workflow.list({ query })) ids.push(workflowId);
  // SQLite matches a prefix in any case.
  return ids.filter((id) => id.startsWith(`${dagId}/`));
}

/** It can be repeated if it is cut short. The Schedule goes first, since it would bring the keeper back. */
export async function deleteDag(ctx: ClientContext, dagId: string): Promise<void> {
  const { temporal } = ctx;
  const [schedule, keeper] = await Promise.all([readSchedule(temporal, dagId), readKeeper(temporal, dagId)]);
  const deployed = Boolean(schedule?.deployment ?? keeper?.open);
  const copy = deployed ? undefined : await readCopy(temporal, dagId);
  const project = schedule?.deployment?.project ?? keeper?.state.project ?? copy?.ledger.project;
  if (!deployed && project !== ctx.project) throw await unknownDag(ctx, dagId);
  if (project !== ctx.project) {
    refuse(`"${dagId}" belongs to the project "${project}". To delete it from here, add --project "${project}".`);
  }
  if (schedule?.deployment) await temporal.schedule.getHandle(dagId).delete();
  await ifFound(temporal.workflow.getHandle(keeperId(dagId)).terminate('The DAG was deleted'));

  const { active, watches = [], outbox, tracked = [], stamp = 0 } = (await readKeeper(temporal, dagId))?.state ?? {};
  const open = active?.map(({ slot }) => idOfSpan({ dag: { id: dagId } }, slot)) ?? (await listOpenRuns(ctx, dagId));
  await mapCalls([...watches, ...(outbox ? unsentReleases(outbox) : [])], ({ runId: waiter, token }) =>
    ifFound(temporal.workflow.getHandle(waiter).signal(RUN_SIGNALS.upstreamDeleted, token)),
  );
  // A DAG that is deployed under its id may build its data anew, and could not tell its readers of that.
  const always = { start: ALL_DATES.from, end: ALL_DATES.to };
  const of = [WHOLE_RUN, ...tracked.map(subjectOf)];
  const payload: CorrectionsMessage = {
    from: dagId,
    notices: [
      {
        stamp: Math.max(stamp + 1, serverNow()),
        changed: [{ ...always, moments: always, of, flagged: true, deleted: true }],
      },
    ],
  };
  await mapCalls(outbox?.subscribers ?? [], ({ to }) =>
    ifFound(temporal.workflow.getHandle(to).signal(KEEPER_SIGNALS.corrections, payload)),
  );
  const stopped = await mapCalls(open, async (id) => {
    const run = temporal.workflow.getHandle(id);
    if (!(await describeRun(temporal, run.workflowId))?.open) return false;
    await ifFound(run.cancel());
    await within(TEARDOWN_MS, async () => !(await describeRun(temporal, run.workflowId))?.open);
    await ifFound(run.terminate('The DAG was deleted'));
    return true;
  });
  const removed = await removeDag(ctx.store, dagId);
  // Last, since a worker may have been saving it as the keeper was ended.
  await ctx.store.delete([ledgerKey(dagId)]);
  if (!deployed && !copy && removed === 0 && !stopped.includes(true)) throw await unknownDag(ctx, dagId);
  await awaitListing(ctx, (listed) => !listed.has(dagId));
}
