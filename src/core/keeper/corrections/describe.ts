// Staleness as people see it.
import { OWN_TASKS, readOfKey } from '../../../protocol/reads.js';
import type { Flag, RunSummary, StaleInput } from '../../../protocol/report.js';
import { toIso } from '../../../timetable/intervals.js';
import type { Interval } from '../../../timetable/types.js';
import { singly } from '../demand.js';
import { ALL_DATES, intervalOf } from '../entry.js';
import type { Cause, DateEntry, Entry, Ledger } from '../state.js';
import { runsIn } from '../timeline.js';
import { stalenessOf, upstreamOf } from './causes.js';
import { datesReading, tidy } from './spans.js';
import type { Dates } from '../../../protocol/requests.js';
import { lookbackFrom } from '../../../timetable/lookback.js';

const SHOWN_FOR_A_DAG = 10;

export const staleEntries = (ledger: Ledger, dates: Dates = ALL_DATES): Entry[] =>
  runsIn(ledger, dates)
    .filter(({ run }) => run?.stale ?? run?.running)
    .flatMap((entry) => singly(ledger, entry))
    .filter((entry) => stalenessOf(ledger, entry).length > 0);

/** One of its own comes before one that it has from another run. */
export function flagOfEntry(ledger: Ledger, entry: Entry): Flag | undefined {
  const flags = stalenessOf(ledger, entry).flatMap(({ flag }) => flag ?? []);
  return flags.find((flag) => flag !== 'upstream') ?? flags[0];
}

function timesOf(ledger: Ledger, run: DateEntry, { read: key, inherited }: Cause): Interval[] {
  const own = intervalOf(ledger, run);
  const [read, upstream] = [readOfKey(key), upstreamOf(ledger, key)];
  if (key === OWN_TASKS) return [own];
  const spans = (inherited ? upstream?.unsettled?.stale : upstream?.changed) ?? [];
  if (read.dag === undefined) {
    const last = spans.findLast(({ start }) => start < run.from);
    return [last ? { start: last.start, end: Math.min(last.end, run.from) } : own];
  }
  const window = {
    start: own.start - lookbackFrom(ledger.dag, own.start - read.lookback!, read.lookback),
    end: own.end,
  };
  const found = spans.filter((span) => datesReading(ledger, run, read, span));
  const clipped = ({ start, end }: Interval) =>
    own.end > own.start ? { start: Math.max(start, window.start), end: Math.min(end, window.end) } : { start, end };
  return found.length > 0 ? found.map(clipped) : [window];
}

/** `parts` are the dates of one run. */
export function describeStaleness(ledger: Ledger, parts: Entry[]): Pick<RunSummary, 'stale' | 'flagged'> {
  const staleness = parts.flatMap((run) => stalenessOf(ledger, run).map(({ cause }) => ({ run, cause })));
  if (staleness.length === 0) return {};
  const byDag = new Map<string, Interval[]>();
  for (const { run, cause } of staleness) {
    const { dag = ledger.dag.id } = readOfKey(cause.read);
    byDag.set(dag, [...(byDag.get(dag) ?? []), ...timesOf(ledger, run, cause)]);
  }
  const stale = [...byDag].flatMap(([dagId, times]): StaleInput[] => {
    const spans = times.map((time) => ({ ...time, moments: time, of: [] }));
    return tidy(spans, SHOWN_FOR_A_DAG).map(({ start, end }) => ({ dagId, ...toIso({ start, end }) }));
  });
  const flagged = parts.map((run) => flagOfEntry(ledger, run)).find(Boolean);
  return { stale, ...(flagged && { flagged }) };
}
