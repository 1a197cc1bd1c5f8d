// Writes on this DAG's dates what has become of the runs that they read.
import type { Span } from '../../../protocol/corrections.js';
import { readOfKey } from '../../../protocol/reads.js';
import { ALL_DATES } from '../entry.js';
import { record } from '../record.js';
import type { ActiveRun, Cause, Entry, Ledger } from '../state.js';
import { runsIn } from '../timeline.js';
import { causeOf, onChangeOf, tidyCauses } from './causes.js';
import { datesReading } from './spans.js';
import { same } from '../same.js';
import { DAY } from '../../../timetable/units.js';

export function addCause(ledger: Ledger, entry: Entry, cause: Cause): void {
  const { run } = entry;
  const stale = tidyCauses([...(run?.stale ?? []), cause]);
  if (run && !same(stale, run.stale)) record(ledger, entry, { ...run, stale });
}

/** Whether the run has yet to make the read shows only in its reports, so the cause is kept for those. */
export function addOpenCause(active: ActiveRun, cause: Cause, stamp: number): void {
  const others = active.causes?.filter(({ stamp, tried, ...other }) => !same(other, cause)) ?? [];
  active.causes = [...others, { ...cause, stamp }];
}

/** The keys of the reads that ended runs have made of that DAG, and that a change matters to. */
function readsFrom(ledger: Ledger, dag: string): string[] {
  const lists = new Set(runsIn(ledger, ALL_DATES).map(({ run }) => run?.reads));
  const keys = new Set([...lists].flatMap((reads = []) => reads.filter((key) => key.startsWith(`${dag}/`))));
  return [...keys].filter((key) => onChangeOf(ledger, key) !== 'ignore');
}

/** Makes stale each ended run that read some of these spans. A person who marked one has accepted what it inherits. */
export function markReaders(ledger: Ledger, dag: string, spans: Span[], inherited?: true): void {
  for (const key of spans.length > 0 ? readsFrom(ledger, dag) : []) {
    const read = readOfKey(key);
    for (const span of spans) {
      const near = ledger.intervals.filter(
        ({ from, to }) => to > span.start && from < Math.max(span.end + read.lookback! + DAY, span.moments.end),
      );
      for (const entry of [...near, ...ledger.instants]) {
        if (!entry.run?.reads?.includes(key) || (inherited && entry.run.marked)) continue;
        const part = datesReading(ledger, entry, read, span);
        if (part) addCause(ledger, part, causeOf(key, span, inherited));
      }
    }
  }
}

/** For when another DAG's stale runs, or this one's waits, have changed. */
export function inheritAgain(ledger: Ledger): void {
  for (const entry of runsIn(ledger, ALL_DATES)) {
    const { run } = entry;
    if (!run?.stale?.some(({ inherited }) => inherited)) continue;
    record(ledger, entry, { ...run, stale: tidyCauses(run.stale.filter(({ inherited }) => !inherited)) });
  }
  for (const { dag, unsettled } of ledger.upstream ?? []) markReaders(ledger, dag, unsettled?.stale ?? [], true);
}
