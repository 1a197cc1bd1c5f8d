import { TempodagError } from '../../base/errors.js';
import type { RunOutcome } from '../../protocol/report.js';
import {
  activeIn,
  activeOn,
  backfillsOf,
  enqueue,
  isPartial,
  isWhole,
  mayJoin,
  queuedEntries,
  shareOf,
  singly,
  withdraw,
} from './demand.js';
import { countAll, countDates, lastDateEntry } from './entry.js';
import { finishedOrRefuse, refuse, showDate } from './refusals.js';
import type { BackfillRequest, Reprocess } from '../../protocol/requests.js';
import type { Backfill, Entry, Ledger } from './state.js';
import { bounds, dateEntryFrom, latestFinished, runsIn } from './timeline.js';
import { clearWarnings } from './warnings.js';
import type { Json } from '../../base/json.js';
import type { RunOrder } from '../../protocol/run.js';
import { same } from './same.js';
import { sizeOf } from './locate.js';

const ENDED_KEPT = 50;

export function startBackfill(ledger: Ledger, request: BackfillRequest, now: number): void {
  const { backfillId: id, reprocess, reverse, maxActive, intervalsPerRun, params } = request;
  const { dag } = ledger;
  if (!dag.schedule) refuse(`"${dag.id}" has no time schedule, so it has no intervals to backfill. Use \`trigger\`.`);
  if (reverse && dag.pastTasks.length > 0) {
    refuse(`"${dag.pastTasks[0]}" in "${dag.id}" has dependsOnPast, so its dates must run in order. Drop --reverse.`);
  }
  if (reverse && dag.previous) refuse(`"${dag.id}" uses previous(), so its dates must run in order. Drop --reverse.`);
  if ((intervalsPerRun ?? 1) > (dag.intervalsPerRun ?? 1)) {
    refuse(
      `"${dag.id}" has an intervalsPerRun of ${dag.intervalsPerRun ?? 1}, which --intervals-per-run can only lower. Raise it in the DAG, if its tasks read \`interval\`.`,
    );
  }
  const entries = finishedOrRefuse(ledger, request.dates, now);
  if (entries.length === 0) refuse(`No interval of "${dag.id}" starts in that range. ${describeSpan(ledger, now)}`);
  refuseOtherParams(ledger, entries, request);
  extendBackfill(
    ledger,
    addBackfill(ledger, { id, reprocess, reverse, maxActive, intervalsPerRun }, now),
    entries,
    now,
    params,
  );
}

/** A date has one run, so two who ask for it must agree. With no params, a backfill takes those that a date has. */
function refuseOtherParams(ledger: Ledger, entries: Entry[], { params, reprocess }: BackfillRequest): void {
  for (const entry of entries.flatMap((whole) => singly(ledger, whole))) {
    const [active] = activeIn(ledger, entry);
    const asked = active && mayJoin(active, entry.run!) ? (active.slot.run?.demand ?? {}) : entry.run?.demand;
    if (params === undefined || !asked || !wouldRun(ledger, entry, reprocess)) continue;
    const isTaken = (active && !entry.run?.demand) || asked.triggered || asked.backfills?.length;
    if (!isTaken || same(asked.params ?? {}, params)) continue;
    const [other] = asked.backfills ?? [];
    refuse(
      `"${ledger.dag.id}" at ${showDate(ledger, entry.from)} is already ${active ? 'running' : 'queued'}` +
        `${other ? ` for the backfill ${other}` : ''} with other params, and a date has only one run. ` +
        'Wait for it or cancel it, or leave that date out.',
    );
  }
}

/** Call it before the entries are ordered to run again. */
export function countRerun(
  ledger: Ledger,
  options: Pick<Backfill, 'id' | 'maxActive'>,
  entries: Entry[],
  now: number,
): void {
  const [first, last] = [entries[0], entries.at(-1)];
  if (!first || !last) return;
  const rerun =
    ledger.backfills.find(({ id }) => id === options.id) ??
    addBackfill(ledger, { ...options, reprocess: 'all', reverse: false }, now);
  widen(ledger, Object.assign(rerun, { rerun: true }), first, last);
  rerun.total += countAll(ledger, entries);
  closeIfDone(rerun, now);
}

function widen(ledger: Ledger, backfill: Backfill, first: Entry, last: Entry): void {
  backfill.first = Math.min(backfill.first, first.from);
  backfill.last = Math.max(backfill.last, lastDateEntry(ledger, last).from);
}

export function describeSpan(ledger: Ledger, now: number): string {
  const [first, latest] = [dateEntryFrom(ledger, bounds(ledger).from), latestFinished(ledger, now)];
  return first && latest
    ? `Its finished intervals run from ${showDate(ledger, first.from)} to ${showDate(ledger, latest.from)}.`
    : 'None of its intervals has finished yet.';
}

export function addBackfill(
  ledger: Ledger,
  options: Pick<Backfill, 'id' | 'reprocess' | 'reverse' | 'maxActive' | 'intervalsPerRun'>,
  now: number,
): Backfill {
  const ended = { success: 0, failed: 0, cancelled: 0 };
  const backfill = { ...options, first: Infinity, last: -Infinity, total: 0, kept: 0, ended, createdAt: now };
  const forgotten = ledger.backfills.filter(({ endedAt }) => endedAt !== undefined).slice(0, -ENDED_KEPT);
  ledger.backfills = [...ledger.backfills.filter((old) => !forgotten.includes(old)), backfill];
  return backfill;
}

function wouldRun(ledger: Ledger, { from, run }: Entry, reprocess: Reprocess): boolean {
  // A rerun of some tasks, queued or going, would be followed by a whole run, so the policy decides that too.
  const active = run?.running && activeOn(ledger, from);
  const outcome = active && !active.stop && isPartial(active) ? active.slot.run?.outcome : run?.outcome;
  if (!outcome || (run?.demand && isWhole(run.demand))) return true;
  return reprocess === 'all' || (reprocess === 'failed' && outcome !== 'success');
}

export function extendBackfill(ledger: Ledger, backfill: Backfill, entries: Entry[], now: number, params?: Json): void {
  const [first, last] = [entries[0], entries.at(-1)];
  if (!first || !last) return;
  const chosen = entries
    .flatMap((entry) => singly(ledger, entry))
    .filter((entry) => wouldRun(ledger, entry, backfill.reprocess) && !holds(ledger, backfill, entry));
  const count = countAll(ledger, chosen);
  widen(ledger, backfill, first, last);
  backfill.total += count;
  backfill.kept += countAll(ledger, entries) - count;
  for (const entry of chosen) enqueue(ledger, entry, 'backfill', { backfills: [backfill.id], params });
  clearWarnings(ledger, { from: first.from, to: last.to });
  closeIfDone(backfill, now);
}

function holds(ledger: Ledger, { id }: Backfill, { from, run }: Entry): boolean {
  const active = activeOn(ledger, from);
  const running = active !== undefined && shareOf(active, id) === sizeOf(active.slot);
  return running || Boolean(run?.demand?.backfills?.includes(id));
}

export const endedCount = ({ ended }: Backfill): number => ended.success + ended.failed + ended.cancelled;

function closeIfDone(backfill: Backfill, now: number): void {
  backfill.endedAt = endedCount(backfill) >= backfill.total ? now : undefined;
}

/** Counts `count` outcomes in each of these backfills. */
export function credit(ledger: Ledger, ids: string[] = [], outcome: RunOutcome, count: number, now: number): void {
  for (const backfill of ledger.backfills.filter(({ id }) => ids.includes(id))) {
    backfill.ended[outcome] += count;
    closeIfDone(backfill, now);
  }
}

export function findBackfill(ledger: Ledger, id: string): Backfill {
  const backfill = ledger.backfills.find((candidate) => candidate.id === id.trim().toLowerCase());
  if (backfill) return backfill;
  const known = ledger.backfills.slice(-5).map((candidate) => candidate.id);
  const hint = known.length > 0 ? `Its latest are ${known.join(', ')}.` : 'It has had none.';
  throw new TempodagError('not_found', `"${ledger.dag.id}" has no backfill "${id}". ${hint}`);
}

/** Runs that someone else asked for too go on. */
export function cancelBackfill(ledger: Ledger, backfillId: string, now: number): void {
  const backfill = findBackfill(ledger, backfillId);
  if (backfill.endedAt !== undefined) return;
  const { id } = backfill;
  const without = (ids: string[] = []) => ids.filter((other) => other !== id);
  const isOthers = (order: RunOrder) => order.type !== 'rerun' || order.backfillId !== id;
  const leave = (count: number) => (backfill.leftToOthers = (backfill.leftToOthers ?? 0) + count);
  backfill.cancelled = true;
  for (const entry of queuedEntries(ledger)) {
    const demand = entry.run?.demand;
    if (!backfillsOf(demand).includes(id)) continue;
    credit(ledger, [id], 'cancelled', countDates(ledger, entry), now);
    const left = { ...demand, backfills: without(demand?.backfills), orders: demand?.orders?.filter(isOthers) };
    withdraw(ledger, entry, left.triggered || left.backfills.length > 0 ? left : { ...left, params: undefined });
    if (runsIn(ledger, entry).some(({ run }) => run?.demand)) leave(countDates(ledger, entry));
  }
  for (const active of ledger.active.filter(({ backfills }) => backfills.includes(id))) {
    const demand = active.slot.run?.demand;
    const rerun = demand?.orders?.some((order) => order.type === 'rerun' && isOthers(order));
    const others = active.shared ?? (isWhole({ ...demand, backfills: without(active.backfills) }) || rerun);
    // A rerun that has joined an open run goes on, and is counted no more.
    active.orders = active.orders.map((order) => (isOthers(order) ? order : { ...order, backfillId: undefined }));
    if (backfillsOf(demand).length > 0 && !others) {
      active.stop ??= { sent: false };
    } else {
      credit(ledger, [id], 'cancelled', shareOf(active, id), now);
      if (!active.stop) leave(shareOf(active, id));
      active.backfills = without(active.backfills);
    }
  }
}
