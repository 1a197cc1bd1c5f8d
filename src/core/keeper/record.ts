// Writes to the ledger, which keeps like neighbours merged: years of success are one entry.
import { LIMITS } from '../../base/limits.js';
import { ticksIn } from './entry.js';
import { same } from './same.js';
import type { Entry, Ledger, DateStatus } from './state.js';

/** The position of the first entry that ends after `time`. */
export function seek(entries: Entry[], time: number): number {
  let [low, high] = [0, entries.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((entries[middle] as Entry).to > time) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Gives every date of an entry this run, or with none, returns its time to today's schedule. */
export function record(ledger: Ledger, entry: Entry, run: DateStatus | undefined): void {
  replace(ledger, entry, run && { ...entry, run });
  if (entry.interval) forgetOldInstants(ledger);
}

/** Puts `entry` in place of whatever holds the time of `old`. */
export function replace(ledger: Ledger, old: Entry, entry: Entry | undefined): void {
  const entries = old.interval ? ledger.instants : ledger.intervals;
  const first = Math.max(0, seek(entries, old.from) - 1);
  const around = entries.slice(first, seek(entries, old.to) + 1);
  const parts = [
    ...around.filter(({ from }) => from < old.from).map((part) => ({ ...part, to: Math.min(part.to, old.from) })),
    ...(entry ? [entry] : []),
    ...around.filter(({ to }) => to > old.to).map((part) => ({ ...part, from: Math.max(part.from, old.to) })),
  ];
  const merged: Entry[] = [];
  for (const part of parts) {
    const last = merged.at(-1);
    if (last && continues(ledger, last, part)) merged[merged.length - 1] = { ...last, to: part.to };
    else merged.push(part);
  }
  entries.splice(first, around.length, ...merged);
}

function continues(ledger: Ledger, a: Entry, b: Entry): boolean {
  // A seam that is no tick would vanish in the merge, and join two runs' intervals.
  return a.to === b.from && a.rule === b.rule && same(a.run, b.run) && ticksIn(ledger, a)?.after(a.to - 1) === a.to;
}

function forgetOldInstants({ instants }: Ledger): void {
  if (instants.length <= LIMITS.unscheduledRunsInLedger) return;
  const oldest = instants.findIndex(({ run }) => !run?.running && !run?.demand);
  if (oldest >= 0) instants.splice(oldest, 1);
}
