// Turns one DAG's dates into time, and finds the dates of another that read that time.
import type { Span } from '../../../protocol/corrections.js';
import { type Read, type Subject, subjectOf, WHOLE_RUN } from '../../../protocol/reads.js';
import type { Interval } from '../../../timetable/types.js';
import { ALL_DATES, dateEntryAt, firstDateEntry, intervalOf, isAt, slice } from '../entry.js';
import { same } from '../same.js';
import type { Entry, Ledger } from '../state.js';
import { dateEntryFrom } from '../timeline.js';
import { lookbackFrom } from '../../../timetable/lookback.js';

export const allSubjects = ({ tracked }: Ledger): Subject[] => [WHOLE_RUN, ...tracked.map(subjectOf)];

export const overlaps = (a: Interval, b: Interval): boolean => a.start < b.end && b.start < a.end;

export function timeOf({ from, to, interval }: Entry): Interval {
  return interval && interval.end > interval.start ? interval : { start: from, end: to };
}

export function spanOfEntry(ledger: Ledger, entry: Entry, of: Subject[]): Span {
  const time = timeOf(entry);
  if (entry.interval) return { ...time, moments: time, of };
  // A date is the latest finished one from its own end until the next date's.
  const next = dateEntryFrom(ledger, entry.to);
  const start = intervalOf(ledger, firstDateEntry(ledger, entry)).end;
  return { ...time, moments: { start, end: next ? intervalOf(ledger, next).end : ALL_DATES.to }, of };
}

/** The part of an entry whose runs would take in some of the span by this read. */
export function datesReading(ledger: Ledger, entry: Entry, read: Read, span: Span): Entry | undefined {
  if (!span.of.includes(subjectOf(read.task))) return undefined;
  const end = span.end + lookbackFrom(ledger.dag, span.end - 1, read.lookback);
  const moments = { from: span.moments.start, to: Math.max(span.moments.end, end) };
  if (entry.interval) {
    const { interval } = entry;
    const isEmpty = interval.end <= interval.start;
    const reads = isEmpty
      ? interval.start >= moments.from && interval.start < moments.to
      : overlaps(interval, { ...span, end });
    return reads ? entry : undefined;
  }
  if (isAt(ledger, entry)) return slice(ledger, entry, moments);
  if (span.start >= entry.to || end <= entry.from) return undefined;
  return slice(ledger, entry, { from: dateEntryAt(ledger, entry, Math.max(span.start, entry.from)).from, to: end });
}

/** What is left of an entry without a part of it. */
export const apartFrom = (entry: Entry, part: Entry | undefined): Entry[] =>
  part
    ? [
        { ...entry, to: part.from },
        { ...entry, from: part.to },
      ].filter(({ from, to }) => from < to)
    : [entry];

const hull = (a: Interval, b: Interval): Interval => ({
  start: Math.min(a.start, b.start),
  end: Math.max(a.end, b.end),
});

function joined(a: Span, b: Span): Span {
  const [lag, flagged] = [a.lag === b.lag ? a.lag : undefined, a.flagged ?? b.flagged];
  const of = [...new Set([...a.of, ...b.of])];
  return { ...hull(a, b), moments: hull(a.moments, b.moments), of, ...(lag && { lag }), ...(flagged && { flagged }) };
}

const kindOf = ({ of, lag, flagged }: Span) => JSON.stringify([of, lag, flagged]);

/** Joins like neighbours. Past `most`, it also joins the closest, so that they take in the time between. */
export function tidy(spans: Span[], most: number): Span[] {
  const sorted = spans
    .map((span) => ({ span, kind: kindOf(span) }))
    .sort((a, b) => (a.kind === b.kind ? a.span.start - b.span.start : a.kind < b.kind ? -1 : 1));
  const joinWithin = (gap: number, anyKind = false) => {
    const kept: typeof sorted = [];
    for (const { span, kind } of sorted) {
      const last = kept.at(-1);
      if (last && (anyKind || last.kind === kind) && span.start - last.span.end <= gap)
        last.span = joined(last.span, span);
      else kept.push({ span, kind });
    }
    return kept.map(({ span }) => span);
  };
  for (let gap = 0; gap <= ALL_DATES.to; gap = Math.max(60_000, 2 * gap)) {
    const result = joinWithin(gap);
    if (result.length <= most) return result;
  }
  return joinWithin(Infinity, true);
}

export const isEmpty = (lists: object | undefined): boolean =>
  Object.values(lists ?? {}).every((list) => same(list, []));
