// Checks that come before any change, so that a refused request leaves the ledger as it was.
import { TempodagError } from '../../base/errors.js';
import { LIMITS } from '../../base/limits.js';
import { formatDate } from '../../timetable/date.js';
import { countAll, firstDateEntry, intervalOf } from './entry.js';
import type { Entry, Ledger } from './state.js';
import { bounds, finished, finishedBefore, intersect, latestFinished, timeline } from './timeline.js';
import type { Dates } from '../../protocol/requests.js';

export const showDate = ({ dag }: Ledger, time: number): string => formatDate(time, dag, dag.schedule);

export function refuse(message: string): never {
  throw new TempodagError('bad_input', message);
}

/** The timeline of these dates within `start` and `end`, provided that all of it has finished. */
export function finishedOrRefuse(ledger: Ledger, dates: Dates, now: number): Entry[] {
  const later = { from: finishedBefore(ledger, now), to: dates.to };
  const [unfinished] = timeline(ledger, intersect(intersect(dates, bounds(ledger)), later));
  if (unfinished) {
    const dateEntry = firstDateEntry(ledger, unfinished);
    const latest = latestFinished(ledger, now);
    refuse(
      `The interval of "${ledger.dag.id}" at ${showDate(ledger, dateEntry.from)} has not finished: it ends at ` +
        `${showDate(ledger, intervalOf(ledger, dateEntry).end)}. ` +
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

export function describeSplit(ledger: Ledger, entry: Entry): string {
  const { id } = ledger.dag;
  const date = showDate(ledger, entry.from);
  return (
    `"${id}" at ${date} is in a wide run, some of whose dates have run again since, so its tasks cannot be rerun or ` +
    `marked. Run the dates that you need whole, as in: tempodag rerun ${id} "${date}"`
  );
}
