// The ledger as Temporal holds it. A keeper writes it whole at each change, so every byte is paid for many times.
import { cached } from '../../timetable/units.js';
import { forgetInFlight } from './active.js';
import { packRules, unpackRules } from './offsets.js';
import type { Entry, Ledger, DateStatus } from './state.js';
import type { Revival } from '../../protocol/service.js';
import { type Answer } from '../../protocol/requests.js';
import type { Deployment } from '../../protocol/deployment.js';
import { refusingDamage } from '../../protocol/stored.js';

/** Each failure among successes costs two entries for good. Written like this, they compress to a few bytes. */
interface PackedEntries {
  runs: DateStatus[];
  /**
   * For each entry: its distance from the one before, its length, its rule, and a position in `runs` (-1 for none).
   * An instant has two more: how long before its date its interval starts, and how long that is.
   */
  rows: number[][];
}

export interface PackedLedger extends Omit<Ledger, 'intervals' | 'instants'> {
  intervals: PackedEntries;
  instants: PackedEntries;
}

export function packLedger(ledger: Ledger): PackedLedger {
  return {
    ...ledger,
    rules: packRules(ledger.dag, ledger.rules),
    intervals: packEntries(ledger.intervals),
    instants: packEntries(ledger.instants),
  };
}

export const unpackLedger = refusingDamage('The ledger of this DAG', (packed: PackedLedger): Ledger => {
  return {
    ...packed,
    rules: unpackRules(packed.dag, packed.rules),
    intervals: unpackEntries(packed.intervals),
    instants: unpackEntries(packed.instants),
  };
});

/** What a keeper publishes. It leaves out what a revived one would forget, so routine checks change nothing. */
export function memoOf(ledger: Ledger): PackedLedger {
  const active = ledger.active.map((run) => ({ ...run, stop: run.stop && { ...run.stop } }));
  const copy = { ...ledger, active, schedule: { ...ledger.schedule } };
  forgetInFlight(copy);
  return packLedger(copy);
}

function packEntries(entries: Entry[]): PackedEntries {
  const runs: DateStatus[] = [];
  const [byObject, byText] = [new Map<DateStatus, number>(), new Map<string, number>()];
  const positionOf = (run: DateStatus) =>
    cached(byObject, run, () => cached(byText, JSON.stringify(run), () => runs.push(run) - 1));
  const rows = entries.map(({ from, to, rule = -1, run, interval }, position) => {
    const row = [from - (entries[position - 1]?.to ?? 0), to - from, rule, run ? positionOf(run) : -1];
    return interval ? [...row, from - interval.start, interval.end - interval.start] : row;
  });
  return { runs, rows };
}

function unpackEntries({ runs, rows }: PackedEntries): Entry[] {
  let to = 0;
  return rows.map(([gap = 0, length = 0, rule = -1, run = -1, lead, covered = 0]) => {
    const from = to + gap;
    to = from + length;
    const entry: Entry = { from, to };
    if (rule >= 0) entry.rule = rule;
    if (run >= 0) entry.run = runs[run];
    if (lead !== undefined) entry.interval = { start: from - lead, end: from - lead + covered };
    return entry;
  });
}

export interface KeeperStart extends Revival {
  deployment: Deployment;
  ledger: PackedLedger;
  /** The latest requests, by id. */
  answers: [string, Answer][];
}
