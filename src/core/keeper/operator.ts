// What a person asks for single runs. None of it moves the cursor.
import { TempodagError } from '../../base/errors.js';
import type { Json } from '../../base/json.js';
import { LIMITS } from '../../base/limits.js';
import type { MarkOrder } from '../../protocol/mark.js';
import type { RunOutcome } from '../../protocol/report.js';
import { isWholeRerun, isWholeSelection, type RunOrder } from '../../protocol/run.js';
import { countRerun, credit, describeSpan } from './backfill.js';
import { activeIn, backfillsOf, enqueue, joined, mayJoin, partOf } from './demand.js';
import { countAll, countDates, lastDateEntry, onlyDate } from './entry.js';
import { record } from './record.js';
import { describeSplit, finishedOrRefuse, refuse, showDate, withinLimit } from './refusals.js';
import type { Dates, Mark, MarkRequest, RerunRequest, TriggerRequest } from '../../protocol/requests.js';
import { same } from './same.js';
import type { ActiveRun, DateEntry, DateStatus, Entry, Ledger } from './state.js';
import { bounds, dateEntryOn, latestFinished, runsIn } from './timeline.js';
import { causesOfActive, tidyCauses } from './corrections/causes.js';
import { noteRerun, withStale } from './corrections/progress.js';
import { cached } from '../../timetable/units.js';
import { isSplit, sizeOf, spanOf } from './locate.js';
import { oneDatePerRun, withWholeRuns } from './widths.js';

/** A new entry for a run without a time schedule, at the first free millisecond from `time`. */
export function freeInstant(ledger: Ledger, time: number): Entry {
  let from = time;
  while (runsIn(ledger, onlyDate(from)).length > 0) from++;
  return { ...onlyDate(from), interval: { start: from, end: from } };
}

/** Gives the logical date that it runs. */
export function trigger(ledger: Ledger, request: TriggerRequest, now: number): number {
  const { params } = request;
  const dateEntry = dateEntryToRun(ledger, request, now);
  if (params !== undefined) refuseOtherParams(ledger, dateEntry, params);
  const triggers = (dateEntry.run?.demand?.triggers ?? 0) + 1;
  enqueue(ledger, dateEntry, 'manual', { triggered: true, triggers, params });
  return dateEntry.from;
}

/** A date has one run, so a trigger cannot give params to a run that already has its own. */
function refuseOtherParams(ledger: Ledger, dateEntry: DateEntry, params: Json): void {
  const { run } = dateEntry;
  const [active] = activeIn(ledger, dateEntry);
  const which = `The run of "${ledger.dag.id}" at ${showDate(ledger, dateEntry.from)}`;
  const fix = 'Wait for it or cancel it, then trigger again.';
  if (run && active && mayJoin(active, run)) refuse(`${which} is going, and cannot take new params. ${fix}`);
  if (run?.demand?.triggered && !same(run.demand.params ?? {}, params)) {
    refuse(`${which} is already queued by a trigger with other params, and a date has only one run. ${fix}`);
  }
}

function dateEntryToRun(ledger: Ledger, { date, moment }: TriggerRequest, now: number): DateEntry {
  const { id, schedule } = ledger.dag;
  const [existing] = date === undefined ? [] : runsIn(ledger, onlyDate(date));
  if (existing) return existing;
  if (schedule) {
    const dateEntry =
      date === undefined ? latestFinished(ledger, moment) : finishedOrRefuse(ledger, onlyDate(date), now)[0];
    return dateEntry ?? refuse(`"${id}" has no such interval to run. ${describeSpan(ledger, now)}`);
  }
  const dateEntry = freeInstant(ledger, date ?? moment);
  const { from, to } = bounds(ledger);
  if (dateEntry.from < from) refuse(`"${id}" starts at ${showDate(ledger, from)}. Give a date from then on.`);
  if (dateEntry.from >= to) refuse(`"${id}" ends at ${showDate(ledger, to - 1)}. Give a date up to then.`);
  // Its run would be forgotten as it ended, and it may have had one that Temporal would take for this.
  const kept = LIMITS.unscheduledRunsInLedger;
  const oldest = ledger.instants.length >= kept && ledger.instants.find(({ run }) => !run?.running && !run?.demand);
  if (oldest && dateEntry.from < oldest.from) {
    refuse(
      `"${id}" has no time schedule, so only its newest ${kept} runs are kept. ` +
        `Give a date from ${showDate(ledger, oldest.from)} on, or pass the date in params.`,
    );
  }
  return dateEntry;
}

export function rerun(ledger: Ledger, { dates, selection, backfillId, maxActive }: RerunRequest, now: number): void {
  // A date that has yet to run has nothing to redo, and keeps its place in the queue.
  const isPartial = !isWholeSelection(selection) && !selection.stale;
  const entries = runsAmong(ledger, dates, isPartial).filter(({ run }) => run?.outcome ?? run?.running);
  if (backfillId !== undefined) countRerun(ledger, { id: backfillId, maxActive }, entries, now);
  order(ledger, entries, { type: 'rerun', seq: ledger.seq + 1, rerun: 0, selection, backfillId });
}

/** What is asked of tasks is asked of all the dates of their run. */
function runsAmong(ledger: Ledger, ranges: Dates[], ofTasks: boolean): Entry[] {
  const entries = withinLimit(
    ledger,
    ranges.flatMap((dates) => runsIn(ledger, dates)),
  );
  if (!ofTasks) return entries;
  const split = oneDatePerRun(ledger, entries).find(
    (entry) => entry.run?.wide && isSplit(ledger, spanOf(ledger, entry)),
  );
  return split ? refuse(describeSplit(ledger, split)) : withWholeRuns(ledger, entries);
}

/** The open runs that have dates among the entries, each with those dates, and whether they are all that it has. */
function openAmong(ledger: Ledger, entries: Entry[]) {
  const parts = new Map<ActiveRun, Entry[]>();
  for (const entry of entries) {
    for (const active of activeIn(ledger, entry)) cached(parts, active, () => []).push(partOf(active, entry));
  }
  return [...parts].map(([active, own]) => ({ active, own, isAll: countAll(ledger, own) >= sizeOf(active.slot) }));
}

/** An order's `rerun` is filled in for each run, once it is known which pass takes it. */
function order(ledger: Ledger, entries: Entry[], template: RunOrder): void {
  ledger.seq = template.seq;
  const queueBehind = (part: Entry) =>
    record(ledger, part, { ...part.run!, demand: joined(part.run?.demand, { orders: [template] }) });
  for (const { active, own, isAll } of openAmong(ledger, entries)) {
    if (!isAll) {
      own.forEach(queueBehind);
      continue;
    }
    const joins = template.type === 'rerun' && !active.stop;
    active.orders.push(
      joins ? { ...withStale(template, causesOfActive(ledger, active)), rerun: ++active.rerun } : template,
    );
    active.backfills.push(...backfillsOf({ orders: [template] }));
    if (joins) noteRerun(active, template);
    if (joins) active.shared = true;
    if (joins && isWholeRerun(template)) active.wholeRerun = true;
    // The pass that is to follow would undo a mark that came after it was asked for.
    if (template.type === 'mark' && !active.stop) own.filter(({ run }) => run?.demand).forEach(queueBehind);
  }
  for (const entry of entries) if (!entry.run?.running) enqueue(ledger, entry, 'manual', { orders: [template] });
}

/** What a request to mark tasks asks of each run. */
export const markOrderOf = ({ tasks, mark: verdict, output, fills }: MarkRequest): MarkOrder => ({
  type: 'mark',
  tasks,
  ...verdict,
  ...(output && { output, fills }),
});

export function mark(ledger: Ledger, request: MarkRequest, now: number): void {
  const { dates: ranges, tasks, mark: verdict } = request;
  if (tasks.length > 0)
    return order(ledger, runsAmong(ledger, ranges, true), { ...markOrderOf(request), seq: ledger.seq + 1 });
  const entries = ranges.flatMap((dates) => markable(ledger, dates, now));
  const { slot } = openAmong(ledger, entries).find(({ isAll }) => !isAll)?.active ?? {};
  if (slot) {
    const [from, to] = [slot, lastDateEntry(ledger, slot)].map((entry) => showDate(ledger, entry.from));
    refuse(
      `"${ledger.dag.id}" has one wide run going from ${from} to ${to}. Mark all of that, or wait for it or cancel it first.`,
    );
  }
  for (const entry of entries) end(ledger, entry, verdict, now);
}

/** Every run in the range, and every finished interval that has none. */
export function markable(ledger: Ledger, dates: Dates, now: number): Entry[] {
  const blanks = finishedOrRefuse(ledger, dates, now).filter(({ run }) => !run);
  return [...withinLimit(ledger, runsIn(ledger, dates)), ...blanks];
}

export function cancel(ledger: Ledger, date: number, now: number): void {
  const dateEntry = dateEntryOn(ledger, date);
  const place = `"${ledger.dag.id}" at ${showDate(ledger, date)}`;
  if (!dateEntry?.run) throw new TempodagError('not_found', `There is no run of ${place} to cancel.`);
  if (!dateEntry.run.running && !dateEntry.run.demand)
    refuse(`The run of ${place} has already ended: ${dateEntry.run.outcome}.`);
  end(ledger, dateEntry, undefined, now);
}

/** Takes an entry's runs off the queue and stops those that are going, as marked or else as cancelled. */
function end(ledger: Ledger, entry: Entry, verdict: Mark | undefined, now: number): void {
  const { demand, ...run }: DateStatus = entry.run ?? { kind: 'manual' };
  const outcome: RunOutcome = verdict?.as ?? 'cancelled';
  credit(ledger, backfillsOf(demand), outcome, countDates(ledger, entry), now);
  for (const active of activeIn(ledger, entry)) {
    active.stop = { sent: active.stop?.sent ?? false, mark: verdict };
    active.orders = [];
  }
  // A rerun that is called off before it starts leaves the earlier outcome standing.
  if (run.running || (!verdict && run.outcome)) record(ledger, entry, run);
  else {
    // A mark of success accepts a stale run as it is.
    const stale =
      outcome === 'success' ? undefined : tidyCauses(run.stale?.filter(({ inherited }) => !inherited) ?? []);
    record(ledger, entry, { ...run, outcome, marked: verdict?.decision, tasks: undefined, refused: undefined, stale });
  }
}
