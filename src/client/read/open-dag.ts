// What is deployed, read from Schedules and keepers' memos. None of it needs a worker.
import { setTimeout as sleep } from 'node:timers/promises';
import { serverNow } from '../../base/clock.js';
import { TempodagError } from '../../base/errors.js';
import { isGlob } from '../../base/globs.js';
import type { Plan } from '../../protocol/plan.js';
import { taskQueue } from '../../protocol/names.js';
import { suggest } from '../../base/suggest.js';
import { readKeeper, requestSignal, signalKeeper } from '../../temporal/keeper.js';
import { countPollers } from '../../temporal/pollers.js';
import { listSchedules, readSchedule } from '../../temporal/schedule.js';
import type { ClientContext } from '../../temporal/context.js';
import { refuseGlob } from './globs.js';
import { readListing } from './listing.js';
import { takeInWaiting } from './waiting-requests.js';
import {
  type DagHeader,
  deploy,
  deploymentMark,
  isMarked,
  isRetired,
  isSuperseded,
  type Ledger,
  refuseIfRetired,
} from '../../core/keeper/index.js';

export interface ListedDag {
  ledger: Ledger;
  paused: boolean;
}

export interface OpenDag extends ListedDag {
  plan: Plan;
}

/** A worker restores a ledger in a moment. After this long, what stands in for it is shown. */
const RESTORING_MS = 5000;

export async function openDag(ctx: ClientContext, dagId: string): Promise<OpenDag> {
  const { unreadable, ...dag } = await openEvenIfUnreadable(ctx, dagId);
  if (unreadable) throw new TempodagError('unreachable', unreadable);
  return dag;
}

/** The keeper, which is restored first if its ledger is gone. */
async function readRestored({ temporal }: ClientContext, dagId: string) {
  let keeper = await readKeeper(temporal, dagId);
  const isGone = !keeper || (!keeper.open && keeper.unreadable);
  if (isGone && (await signalKeeper(temporal, dagId, requestSignal({ type: 'nudge' })))) {
    keeper = await readKeeper(temporal, dagId);
  }
  for (const until = serverNow() + RESTORING_MS; keeper?.open && keeper.state.restoring && serverNow() < until;) {
    if ((await countPollers(temporal, taskQueue(keeper.state.project), 'workflow')) === 0) break;
    await sleep(100);
    keeper = await readKeeper(temporal, dagId);
  }
  return keeper;
}

async function openEvenIfUnreadable(ctx: ClientContext, dagId: string): Promise<OpenDag & { unreadable?: string }> {
  const { temporal } = ctx;
  if (dagId === '' || isGlob(dagId)) throw await unknownDag(ctx, dagId);
  const [schedule, keeper] = await Promise.all([readSchedule(temporal, dagId), readRestored(ctx, dagId)]);
  if (!schedule?.deployment) throw await unknownDag(ctx, dagId);
  const { deployment, paused } = schedule;
  if (!keeper) throw await unknownDag(ctx, dagId);
  const { state: ledger, unreadable } = keeper;
  if (unreadable) return { plan: deployment.plan, ledger, paused, unreadable };
  // This also brings back a terminated keeper, and spares a resumed one the wait for its next check.
  const resumed = !paused && ledger.schedule.pausedSince !== undefined;
  // Temporal can drop every firing of a request, and then only its count shows that there was one.
  const unheard = !keeper.behind && schedule.dropped !== ledger.schedule.requests.skipped;
  if (!keeper.open || resumed || unheard) await signalKeeper(temporal, dagId, requestSignal({ type: 'nudge' }));
  // With no worker, the keeper has yet to hear of the latest requests and deploy.
  if (keeper.behind) await takeInWaiting(temporal, ledger, keeper.execution, keeper.behind.since);
  // A deploy that was cut short has not told the keeper, which must know before it takes a request.
  const superseded = isSuperseded(deployment, ledger);
  if (keeper.open && !isMarked(deployment, deploymentMark(ledger)) && !(superseded && keeper.behind)) {
    await signalKeeper(temporal, dagId, requestSignal({ type: 'deploy', deployment }));
  }
  if (!superseded) deploy(ledger, deployment, serverNow());
  return { plan: deployment.plan, ledger: withPause(ledger, paused), paused };
}

/** A keeper asks about a pause only when it has something to start, and a pause flags stale runs. */
function withPause(ledger: Ledger, paused: boolean): Ledger {
  ledger.schedule.pausedSince = paused ? (ledger.schedule.pausedSince ?? serverNow()) : undefined;
  return ledger;
}

/** For a request that a retired DAG refuses, which is then said before anything else about it is judged. */
export async function openUnlessRetired(ctx: ClientContext, dagId: string): Promise<OpenDag> {
  const dag = await openDag(ctx, dagId);
  refuseIfRetired(dag.ledger);
  return dag;
}

/** The ledger alone, for polling a DAG that has been opened. */
export async function readLedger(ctx: ClientContext, dagId: string): Promise<Ledger> {
  const keeper = await readKeeper(ctx.temporal, dagId);
  return keeper?.open && !keeper.unreadable ? keeper.state : (await openDag(ctx, dagId)).ledger;
}

export async function unknownDag({ temporal, address }: ClientContext, dagId: string): Promise<TempodagError> {
  const known = [...(await listSchedules(temporal)).keys()].sort();
  if (isGlob(dagId)) return refuseGlob(dagId, known, address);
  const nearest = suggest(dagId, known);
  const some = `${known.slice(0, 10).join(', ')}${known.length > 10 ? ' and more' : ''}`;
  const hint = nearest ? `Did you mean "${nearest}"?` : known.length > 0 ? `It has ${some}.` : 'Run `tempodag deploy`.';
  return new TempodagError('not_found', `No DAG "${dagId}" is deployed at ${address}. ${hint}`);
}

/** Every DAG in the namespace, by id, in two listings however many there are. */
export async function listDags(ctx: ClientContext): Promise<ListedDag[]> {
  const { schedules, ledgers } = await readListing(ctx);
  const listed: ListedDag[] = [];
  for (const [dagId, { paused, retired }] of [...schedules].sort(([a], [b]) => (a < b ? -1 : 1))) {
    // With no worker, the keeper has yet to hear that the DAG was retired or brought back.
    const published = ledgers.get(dagId);
    const ledger =
      published && !published.expected && isRetired(published) === retired
        ? published
        : (await openIfDeployed(ctx, dagId))?.ledger;
    if (ledger) listed.push({ ledger: withPause(ledger, paused), paused });
  }
  return listed;
}

export async function projectDags(ctx: ClientContext): Promise<DagHeader[]> {
  return (await listDags(ctx)).flatMap(({ ledger }) =>
    ledger.project === ctx.project && !isRetired(ledger) ? ledger.dag : [],
  );
}

/** A ledger that cannot be read has no runs here, and a warning that says so. */
export function openIfDeployed(ctx: ClientContext, dagId: string): Promise<OpenDag | undefined> {
  return openEvenIfUnreadable(ctx, dagId).catch((error: unknown) => {
    if (error instanceof TempodagError && error.code === 'not_found') return undefined;
    throw error;
  });
}
