// What a DAG's readers must know of its dates, to show themselves as stale and to time their repairs.
import { cached } from '../../../timetable/units.js';
import type { Span, Unsettled } from '../../../protocol/corrections.js';
import { readOfKey, type Subject, subjectOf } from '../../../protocol/reads.js';
import { outcomeOf } from '../coverage.js';
import { activeIn, singly } from '../demand.js';
import { ALL_DATES, firstDateEntry } from '../entry.js';
import type { Entry, Ledger } from '../state.js';
import { bounds, dateEntryFrom, dateEntryHolding, runsIn } from '../timeline.js';
import { concerns, onChangeOf, repairConcerns, type Staleness, stalenessOf, upstreamOf } from './causes.js';
import { MOST_SPANS, stillSpreading } from './readers.js';
import { allSubjects, datesReading, spanOfEntry, tidy } from './spans.js';

/** Widening these could hold a repair for good, so the oldest are left out. That repair then waits as a run does. */
const MOST_UNMET = 50;
/** A task that the pass lacks was renamed or removed, and so was the wait for it. */
const MET = ['success', 'absent', 'unknown'];

/** A first pass has no readers to tell, so a DAG that nobody corrects sends nothing. */
function isRedone(ledger: Ledger, entry: Entry): boolean {
  const { run } = entry;
  const [active] = activeIn(ledger, entry);
  if (active) return active.rerun > 0 || active.slot.run?.outcome !== undefined;
  if (run?.outcome === undefined) return false;
  const isUnmet = run.outcome !== 'success' || Object.values(run.tasks ?? {}).some((outcome) => outcome !== 'success');
  return run.demand !== undefined || (isUnmet && Boolean(run.rerun || run.marked));
}

function restating(ledger: Ledger): Span[] {
  const starts = new Map<number, number>();
  const owe = (lag: number, start: number) => starts.set(lag, Math.min(start, starts.get(lag) ?? start));
  for (const { lag, cursor } of ledger.restates ?? []) {
    const next = dateEntryFrom(ledger, cursor);
    if (next && next.from < bounds(ledger).to) owe(lag, next.from);
  }
  for (const { lag, start } of ledger.upstream?.flatMap(({ unsettled }) => unsettled?.restating ?? []) ?? []) {
    owe(lag!, start);
  }
  return [...starts].map(([lag, time]) => {
    const first = dateEntryHolding(ledger, time) ?? { from: time, to: time + 1 };
    const { start, moments, of } = spanOfEntry(ledger, firstDateEntry(ledger, first), allSubjects(ledger));
    return { start, end: ALL_DATES.to, moments: { ...moments, end: ALL_DATES.to }, of, lag };
  });
}

export function unsettledOf(ledger: Ledger): Unsettled {
  const [busy, unmet, stale]: [Span[], Span[], Span[]] = [stillSpreading(ledger), [], []];
  const tasks = [undefined, ...ledger.tracked];
  const subjects = allSubjects(ledger);
  const add = (spans: Span[], entry: Entry, of: Subject[], more?: Partial<Span>) =>
    of.length > 0 && spans.push({ ...spanOfEntry(ledger, entry, of), ...more });

  for (const entry of runsIn(ledger, ALL_DATES).flatMap((whole) => singly(ledger, whole))) {
    const [active] = activeIn(ledger, entry);
    const lacking = isRedone(ledger, entry)
      ? tasks.filter((task) => !MET.includes(outcomeOf(ledger, entry, task)))
      : [];
    const open = lacking.map(subjectOf);
    add((active ?? entry.run?.demand) ? busy : unmet, entry, open);
    // A reader further down waits for all of a long rerun, and not only for the part that has ended.
    for (const read of entry.run?.reads ?? []) {
      const coming = onChangeOf(ledger, read) === 'rerun' ? (upstreamOf(ledger, read)?.unsettled?.busy ?? []) : [];
      for (const part of coming.flatMap((span) => datesReading(ledger, entry, readOfKey(read), span) ?? [])) {
        add(
          busy,
          part,
          subjects.filter((subject) => repairConcerns(ledger, entry, { read }, subject)),
        );
      }
    }
    // Its readers stay stale while it is being repaired.
    const mending = active?.slot.run?.stale?.map((cause): Staleness => ({
      cause: { ...cause, lag: active.passesOn?.lag },
    }));
    const kinds = new Map<number | 'flagged' | undefined, Set<Subject>>();
    for (const [found, among] of [
      [stalenessOf(ledger, entry), subjects],
      [mending ?? [], open],
    ] as const) {
      for (const { cause, flag } of found) {
        const of = cached(kinds, flag ? 'flagged' : cause.lag, () => new Set());
        for (const subject of among) {
          if (flag ? concerns(ledger, cause, subject) : repairConcerns(ledger, entry, cause, subject)) of.add(subject);
        }
      }
    }
    for (const [kind, of] of kinds)
      add(stale, entry, [...of].sort(), kind === 'flagged' ? { flagged: true } : { lag: kind });
  }
  return {
    busy: tidy(busy, MOST_SPANS),
    unmet: tidy(unmet.slice(-MOST_UNMET), MOST_UNMET),
    stale: tidy(stale, MOST_SPANS),
    restating: restating(ledger),
  };
}
