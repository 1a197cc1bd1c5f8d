// What an open run's reports mean for those that read it, and what it has read once it ends.
import {
  keyOfRead,
  outputSubject,
  OWN_TASKS,
  readOfKey,
  type Subject,
  subjectOf,
  WHOLE_RUN,
} from '../../../protocol/reads.js';
import type { LastReport, RerunOrder } from '../../../protocol/run.js';
import type { ActiveRun, Cause, DateStatus, Ledger } from '../state.js';
import { causesOfActive, tidyCauses, upstreamOf } from './causes.js';
import { outputChanged } from './previous.js';
import { noteChanged } from './readers.js';
import { allSubjects, overlaps, spanOfEntry, timeOf } from './spans.js';
import { isWhole } from '../demand.js';

/** Notes a rerun that the pass starts with, or that joins it. */
export function noteRerun(active: ActiveRun, { selection, reason, lag }: RerunOrder): void {
  const before = active.passesOn;
  active.passesOn = {
    lag: before && before.lag !== lag ? undefined : lag,
    flagged: before?.flagged ?? (!selection.descendants || undefined),
    repairs: before?.repairs ?? ((selection.stale && !reason) || undefined),
  };
  for (const cause of reason ? (active.causes ?? []) : [])
    if (selection.stale?.includes(cause.read)) cause.tried = true;
}

/** A run that has just become active is stale for as long as it keeps its old reads. */
export function carryCauses(ledger: Ledger, active: ActiveRun): void {
  const changes = active.slot.run?.stale?.filter(({ inherited, read }) => !inherited && read !== OWN_TASKS) ?? [];
  const stampOf = (read: string) => (readOfKey(read).dag ? upstreamOf(ledger, read) : ledger)?.stamp ?? 0;
  if (changes.length > 0) active.causes = changes.map((cause) => ({ ...cause, stamp: stampOf(cause.read) }));
}

/** Whether some wait may have been met by what this pass replaces. With no schedule, a new run can cover old time. */
function replacesResults(ledger: Ledger, { slot, pass }: ActiveRun): boolean {
  if (pass > 0 || slot.run?.outcome !== undefined) return true;
  return (
    Boolean(slot.interval) &&
    ledger.instants.some((other) => other.run?.outcome && overlaps(timeOf(other), timeOf(slot)))
  );
}

/** What was to run again and has no success is no longer what its readers accepted, even if it wrote nothing. */
function leftUnmet(
  { tracked }: Ledger,
  { slot, passesOn, stop }: ActiveRun,
  { outcome, tasks }: LastReport,
): Subject[] {
  if (!outcome || stop?.mark?.as === 'success' || !(passesOn ?? isWhole(slot.run?.demand ?? {}))) return [];
  // A task that has been renamed wrote its data under the new name.
  const had = (task: string) => slot.run?.tasks?.[task] !== undefined || slot.run?.marked !== undefined;
  const unmet = tracked.filter((task) => (Object.hasOwn(tasks, task) ? tasks[task] === 'failed' : had(task)));
  return [...(outcome === 'success' ? [] : [WHOLE_RUN]), ...unmet.map(subjectOf)];
}

/** Call it before the report's outcomes can release any wait. */
export function takeWrites(ledger: Ledger, active: ActiveRun, report: LastReport, now: number): void {
  const before = active.writes ?? {};
  const isUncounted = report.outcome && (report.terminated ?? active.format1);
  const written = isUncounted
    ? allSubjects(ledger)
    : Object.entries(report.writes ?? {}).flatMap(([subject, count]) => (count === before[subject] ? [] : subject));
  written.push(...leftUnmet(ledger, active, report));
  if (report.writes) active.writes = { ...before, ...report.writes };
  if (written.length === 0) return;

  for (const { task } of ledger.dag.previous ?? []) {
    if (written.includes(outputSubject(task))) outputChanged(ledger, active, task, now);
  }
  const replaces = replacesResults(ledger, active) || (active.format1 && report.rerun > 0);
  const of = allSubjects(ledger).filter(
    (subject) => written.includes(subject) && (replaces || (subject !== WHOLE_RUN && subject in before)),
  );
  const { repairs, ...passedOn } = active.passesOn ?? {};
  if (of.length > 0) noteChanged(ledger, { ...spanOfEntry(ledger, active.slot, of), ...passedOn });
}

export type Rested = Pick<DateStatus, 'reads' | 'guards' | 'keyed' | 'stale'>;

/** For a run that cannot say what it read: all that it may have. */
export function assumedReads({ dag }: Pick<Ledger, 'dag'>): string[] | undefined {
  const reads = [...new Set([...dag.waitsFor, ...(dag.previous ?? [])].map(keyOfRead))].sort();
  return reads.length > 0 ? reads : undefined;
}

/** What the ledger keeps of a pass that has ended. */
export function restedOn(ledger: Ledger, active: ActiveRun, report: LastReport): Rested {
  const before = active.slot.run;
  if (report.terminated !== undefined ? !active.reading : active.format1 && !report.reading) {
    const reads = active.format1 ? assumedReads(ledger) : before?.reads;
    active.reading = reads && { stamps: Object.fromEntries(reads.map((read) => [read, 0])), guards: before?.guards };
  }
  const { stamps = {}, guards, keyed } = active.reading ?? {};
  const reads = Object.keys(stamps).sort();
  const mark = active.stop?.mark;
  const causes = causesOfActive(ledger, active).filter(({ inherited }) => !(mark && inherited));
  return {
    reads: reads.length > 0 ? reads : undefined,
    guards: active.format1 && reads.length > 0 ? [...new Set([...(guards ?? []), 'format_1' as const])] : guards,
    keyed,
    stale: mark?.as === 'success' ? undefined : tidyCauses(causes),
  };
}

/** For a pass that never began, and so leaves the earlier results with all that has changed under them. */
export const withOpenCauses = ({ causes = [] }: ActiveRun, stale: Cause[] = []): Cause[] | undefined =>
  tidyCauses([...stale, ...causes.map(({ stamp, tried, ...cause }) => cause)]);

/** Fills in what `rerun --stale` means for one run. An inherited cause would be there again afterwards. */
export function withStale<Order extends RerunOrder>(order: Order, causes: Cause[] = []): Order {
  if (!order.selection.stale || order.reason) return order;
  return { ...order, selection: { ...order.selection, stale: changedReads(causes) } };
}

export const changedReads = (causes: Cause[]): string[] => [
  ...new Set(causes.flatMap(({ read, inherited }) => (inherited ? [] : read))),
];
