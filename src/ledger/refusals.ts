// Checks that come before any change, so that a refused request leaves the ledger as it was.
import { TempodagError } from '../errors.js';
import { LIMITS } from '../plan/limits.js';
import { formatDate } from '../timetable/date.js';
import { countAll, type Dates, firstSlot, intervalOf } from './entry.js';
import type { Entry, Ledger } from './state.js';
import { bounds, finished, finishedBefore, intersect, latestFinished, timeline } from './timeline.js';

export const showDate = ({ dag }: Ledger, time: number): string => formatDate(time, dag.timezone, dag.schedule);

export function refuse(message: string): never {
  throw new TempodagError('bad_input', message);
}

/** The timeline of these dates within `start` and `end`, provided that all of it has finished. */
export function finishedOrRefuse(ledger: Ledger, dates: Dates, now: number): Entry[] {
  const later = { from: finishedBefore(ledger, now), to: dates.to };
  const [unfinished] = timeline(ledger, intersect(intersect(dates, bounds(ledger)), later));
  if (unfinished) {
    const slot = firstSlot(ledger, unfinished);
    const latest = latestFinished(ledger, now);
    refuse(
      `The interval of "${ledger.dag.id}" at ${showDate(ledger, slot.from)} has not finished: it ends at ` +
        `${showDate(ledger, intervalOf(ledger, slot).end)}. ` +
        (latest ? `The latest that has is ${showDate(ledger, latest.from)}, or \`latest\`.` : 'None has finished yet.'),
    );
  }
  return withinLimit(ledger, finished(ledger, now, dates));
}

export function withinLimit(ledger: Ledger, entries: Entry[]): Entry[] {
  const count = countAll(ledger, entries);
  if (count > LIMITS.intervalsPerRequest) {
    refuse(
      `That is ${count} intervals of "${ledger.dag.id}", and one request may take at most ` +
        `${LIMITS.intervalsPerRequest}. Give a shorter range with --from and --to.`,
    );
  }
  return entries;
}
