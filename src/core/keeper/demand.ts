// Queues runs, and takes them off the queue. Asking for a run that is queued or running joins it.
import type { RunKind } from '../../protocol/report.js';
import { record } from './record.js';
import type { ActiveRun, Demand, Entry, Ledger, DateStatus } from './state.js';

export function activeOn(ledger: Ledger, date: number): ActiveRun | undefined {
  return ledger.active.find(({ slot: dateEntry }) => dateEntry.from === date);
}

export function activeIn(ledger: Ledger, entry: Entry): ActiveRun[] {
  return entry.run?.running
    ? ledger.active.filter(({ slot: dateEntry }) => dateEntry.from >= entry.from && dateEntry.from < entry.to)
    : [];
}

export const queuedEntries = (ledger: Ledger): Entry[] =>
  [ledger.intervals, ledger.instants].flatMap((entries) => entries.filter(({ run }) => run?.demand));

/** Whether the run starts from nothing, rather than from its earlier results. */
export const isWhole = ({ scheduled, triggered, backfills }: Demand): boolean =>
  Boolean(scheduled ?? triggered ?? backfills?.length);

/** Whether a rerun or mark asks for a pass. Those of a run that has yet to begin only go with its first. */
export const isReopened = (run: DateStatus | undefined): boolean =>
  Boolean(run?.demand?.orders?.length && (run.outcome ?? run.running));

/** Adds an asker to each date of the entry. `kind` is for the dates that have no run yet. */
export function enqueue(ledger: Ledger, entry: Entry, kind: RunKind, asker: Demand): void {
  const run: DateStatus = entry.run ?? { kind, backfillId: asker.backfills?.[0] };
  const queued = { ...run, demand: joined(run.demand, asker) };
  if (!run.running) return record(ledger, entry, queued);
  for (const active of activeIn(ledger, entry)) {
    // A pass that is being stopped cannot be joined, so another follows it.
    if (active.stop) record(ledger, active.slot, queued);
    else if (asker.triggered) active.shared = true;
    else active.backfills.push(...(asker.backfills ?? []));
  }
}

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
