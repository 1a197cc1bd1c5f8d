// Makes a ledger of the copy in the store, which may lag, and of the runs that Temporal still has.
import type { RunOutcome } from '../../protocol/report.js';
import type { RunIdentity } from '../../protocol/run.js';
import { forgetInFlight } from './active.js';
import { activeOn, backfillsOf, newActiveRun, queuedEntries, withdraw } from './demand.js';
import { cancelBackfill, credit } from './backfill.js';
import { passOver } from './deploy.js';
import { onlyDate } from './entry.js';
import { record } from './record.js';
import { showDate } from './refusals.js';
import { requestsAfter } from './schedule-requests.js';
import type { DateEntry, Ledger } from './state.js';
import { dateEntryOn, runsIn } from './timeline.js';
import { warn } from './warnings.js';
import { assumedReads } from './corrections/progress.js';
import { noteChanged } from './corrections/readers.js';
import { allSubjects, spanOfEntry } from './corrections/spans.js';
import { widthOf } from './widths.js';

/** An open run passes over an order whose `seq` it has had, and the copy may not have the last that was given. */
const SEQ_MARGIN = 1_000_000;

/** The latest pass of a run, as Temporal has it. */
export interface FoundRun {
  run: Pick<RunIdentity, 'logicalDate' | 'interval' | 'intervals' | 'kind' | 'backfillId'>;
  pass: number;
  rerun: number;
  /** Absent while it is open. */
  outcome?: RunOutcome;
  /** The asset events that it took. */
  events: { asset: string; id: string }[];
}

export interface Evidence {
  savedAt: number;
  /** Temporal has every run that closed since this time. */
  keptSince: number;
  /** Those that the copy does not know. */
  found: FoundRun[];
}

export function knowsPass(ledger: Ledger, date: number, pass: number): boolean {
  return (activeOn(ledger, date)?.pass ?? runsIn(ledger, onlyDate(date))[0]?.run?.rerun ?? -1) >= pass;
}

/** It starts nothing that may have run since the copy was saved. */
export function restore(ledger: Ledger, { savedAt, keptSince, found }: Evidence, now: number): void {
  forgetInFlight(ledger);
  // The keeper looks at these, and starts none again. One that Temporal no longer has counts as cancelled.
  for (const active of ledger.active) active.phase = 'open';
  for (const run of found.toSorted((a, b) => a.pass - b.pass)) adopt(ledger, run, now);
  ledger.seq += SEQ_MARGIN;
  ledger.schedule.interrupted = true;
  ledger.schedule.interruptedAt = now;
  ledger.schedule.firingSince = now;
  ledger.schedule.requests = { ...requestsAfter(now), lost: true };

  const { id } = ledger.dag;
  let message =
    `The keeper of "${id}" was lost, and its ledger was restored from the copy of ${showDate(ledger, savedAt)}. ` +
    'Repeat any request, asset event or `waitFor` that came after that.';
  if (savedAt < keptSince) {
    dropWhatMayHaveRun(ledger, keptSince, now);
    message +=
      ` Temporal has no runs from before ${showDate(ledger, keptSince)}, so what was queued or due by then may have ` +
      `run, and was not started. See \`tempodag gaps ${id}\`.`;
  }
  warn(ledger, { message, at: now });
}

function entryOf(ledger: Ledger, { logicalDate: date, interval, intervals, kind }: FoundRun['run']): DateEntry {
  const known = dateEntryOn(ledger, date);
  if (known && intervals) return { ...known, to: interval.end };
  if (known && (known.run || kind !== 'asset')) return known;
  // It was made with no time schedule, or by one that was deployed after the copy.
  return kind !== 'asset' && interval.end > date ? { from: date, to: interval.end } : { ...onlyDate(date), interval };
}

function adopt(ledger: Ledger, { run, pass, rerun, outcome, events }: FoundRun, now: number): void {
  const { kind, backfillId, logicalDate } = run;
  const dateEntry = entryOf(ledger, run);
  const wide = run.intervals ? widthOf(ledger, dateEntry) : undefined;
  const earlier = activeOn(ledger, logicalDate);
  const backfills = [...(earlier?.backfills ?? []), ...backfillsOf(dateEntry.run?.demand)];
  ledger.active = ledger.active.filter((active) => active !== earlier);
  const taken = new Set(events.map(({ asset, id }) => `${asset}\n${id}`));
  ledger.events = ledger.events.filter(({ asset, id }) => !taken.has(`${asset}\n${id}`));
  if (outcome) {
    // What it read and changed is not known, so the most is assumed.
    record(ledger, dateEntry, { kind, backfillId, rerun, outcome, wide, reads: assumedReads(ledger) });
    if (rerun > 0) noteChanged(ledger, spanOfEntry(ledger, dateEntry, allSubjects(ledger)));
    credit(ledger, backfills, outcome, run.intervals ?? 1, now);
  } else {
    record(ledger, dateEntry, { kind, backfillId, running: true, wide });
    const active = newActiveRun({ ...dateEntry, run: { kind, backfillId, wide } }, pass, now);
    ledger.active.push({ ...active, phase: 'open', rerun, backfills });
  }
}

function dropWhatMayHaveRun(ledger: Ledger, keptSince: number, now: number): void {
  for (const { id } of [...ledger.backfills]) cancelBackfill(ledger, id, now);
  for (const entry of queuedEntries(ledger)) withdraw(ledger, entry, {});
  ledger.events = [];
  if (ledger.dag.schedule) passOver(ledger, keptSince);
}
