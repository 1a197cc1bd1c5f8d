// Queues runs, and takes them off the queue. Asking for a run that is queued or running joins it.
import type { RunKind } from '../../protocol/report.js';
import { isWholeRerun } from '../../protocol/run.js';
import { record } from './record.js';
import type { ActiveRun, DateEntry, DateStatus, Demand, Entry, Ledger, RunEntry } from './state.js';
import { countDates } from './entry.js';
import { sizeOf } from './locate.js';

const holds = ({ from, to, run }: RunEntry, date: number) =>
  date === from || (run?.wide !== undefined && date > from && date < to);

export function activeOn(ledger: Ledger, date: number): ActiveRun | undefined {
  return ledger.active.find(({ slot }) => holds(slot, date));
}

export function activeIn(ledger: Ledger, entry: Entry): ActiveRun[] {
  const isIn = ({ slot }: ActiveRun) =>
    (slot.from >= entry.from && slot.from < entry.to) || (!entry.interval && holds(slot, entry.from));
  return entry.run?.running ? ledger.active.filter(isIn) : [];
}

/** The dates of an active run that are in the entry, with the entry's status. */
export function partOf({ slot }: ActiveRun, { from, to, run }: Entry): Entry {
  return slot.run?.wide
    ? { ...slot, from: Math.max(slot.from, from), to: Math.min(slot.to, to), run }
    : { ...slot, run };
}

/** Has a backfill count the outcome of that many of the run's dates. */
export function share(active: ActiveRun, id: string, count: number): void {
  const counted = shareOf(active, id);
  if (counted === 0) active.backfills.push(id);
  if (active.slot.run?.wide) active.shares = { ...active.shares, [id]: Math.min(counted + count, sizeOf(active.slot)) };
}

export const shareOf = ({ backfills, shares, slot }: ActiveRun, id: string): number =>
  backfills.includes(id) ? (shares?.[id] ?? sizeOf(slot)) : 0;

/** The backfills, and the reruns of several dates, that count a queued run. */
export const backfillsOf = ({ backfills = [], orders = [] }: Demand = {}): string[] => [
  ...new Set([...backfills, ...orders.flatMap((order) => (order.type === 'rerun' && order.backfillId) || [])]),
];

export function newActiveRun(dateEntry: DateEntry, pass: number, now: number): ActiveRun {
  const backfills = backfillsOf(dateEntry.run?.demand);
  const unreported = { orders: [], sent: 0, serial: -1, tasks: {}, stalled: false };
  return { slot: dateEntry, pass, rerun: pass, phase: 'due', since: now, checkAt: now, backfills, ...unreported };
}

/** Runs that are going come singly, since each has a state of its own. */
export function singly(ledger: Ledger, entry: Entry): Entry[] {
  return entry.run?.running ? activeIn(ledger, entry).map((active) => partOf(active, entry)) : [entry];
}

export const queuedEntries = (ledger: Ledger): Entry[] =>
  [ledger.intervals, ledger.instants].flatMap((entries) => entries.filter(({ run }) => run?.demand));

/** Whether the run starts from nothing, rather than from its earlier results. */
export const isWhole = ({ scheduled, triggered, backfills }: Demand): boolean =>
  Boolean(scheduled ?? triggered ?? backfills?.length);

/** Whether the pass keeps some earlier results, and so cannot stand for a whole run. */
export function isPartial({ slot: { run }, pass, wholeRerun, regrouped }: ActiveRun): boolean {
  if (!run?.demand || isWhole(run.demand) || pass === 0 || wholeRerun || regrouped) return false;
  return !run.demand.orders?.some(isWholeRerun);
}

/** Whether a rerun or mark asks for a pass. Those of a run that has yet to begin only go with its first. */
export const isReopened = (run: DateStatus | undefined): boolean =>
  Boolean(run?.demand?.orders?.length && (run.outcome ?? run.running));

/** Whether a person wants this one date soon. Other reruns rank with backfills. */
export const isReopenedAlone = (run: DateStatus | undefined): boolean =>
  isReopened(run) &&
  run!.demand!.orders!.some((order) => order.type !== 'rerun' || !(order.reason ?? order.backfillId));

/** Adds an asker to each date of the entry. `kind` is for the dates that have no run yet. */
export function enqueue(ledger: Ledger, entry: Entry, kind: RunKind, asker: Demand): void {
  const run: DateStatus = entry.run ?? { kind, backfillId: asker.backfills?.[0] };
  const queued = { ...run, demand: joined(run.demand, asker) };
  if (!run.running) return record(ledger, entry, queued);
  for (const active of activeIn(ledger, entry)) {
    if (!mayJoin(active, run) && (active.stop ?? !asker.scheduled)) record(ledger, partOf(active, entry), queued);
    else if (asker.triggered) active.shared = true;
    else for (const id of asker.backfills ?? []) share(active, id, countDates(ledger, partOf(active, entry)));
  }
}

/** Otherwise another pass follows this one. Once one is to follow, all who ask get that. */
export const mayJoin = (active: ActiveRun, { demand }: DateStatus): boolean =>
  !active.stop && !isPartial(active) && !demand;

export function joined(demand: Demand | undefined, asker: Demand): Demand {
  const both = <T>(a: T[] = [], b: T[] = []) => (a.length + b.length > 0 ? [...a, ...b] : undefined);
  return {
    ...demand,
    ...asker,
    params: asker.params ?? demand?.params,
    backfills: both(demand?.backfills, asker.backfills),
    orders: both(demand?.orders, asker.orders),
  };
}

/** Leaves a queued entry with only these askers. With none, a run that never began is as if never asked for. */
export function withdraw(ledger: Ledger, entry: Entry, remaining: Demand): void {
  if (!entry.run) return;
  const { demand, ...run } = entry.run;
  const left = { ...run, demand: remaining };
  if (isWhole(remaining) || isReopened(left)) record(ledger, entry, left);
  else record(ledger, entry, (run.outcome ?? run.running) ? run : undefined);
}

/** For a run that a person has cancelled or marked since a repair or a restate was queued behind it. */
export function withoutAutomatic(demand: Demand): Demand | undefined {
  const orders = demand.orders?.filter((order) => order.type !== 'rerun' || !order.reason);
  return orders?.length ? { ...demand, orders } : isWhole(demand) ? { ...demand, orders: undefined } : undefined;
}
