// Why a run is stale, and whether it may repair itself. Nothing here changes the ledger.
import { cached } from '../../../timetable/units.js';
import type { OnChange } from '../../../protocol/plan.js';
import { OWN_TASKS, readOfKey, type Subject, subjectOf, WHOLE_RUN } from '../../../protocol/reads.js';
import type { Flag } from '../../../protocol/report.js';
import type { Span } from '../../../protocol/corrections.js';
import { activeIn } from '../demand.js';
import type { DagHeader } from '../header.js';
import {
  type ActiveRun,
  type Cause,
  type DateStatus,
  type Entry,
  isRetired,
  type Ledger,
  type Upstream,
} from '../state.js';
import { datesReading } from './spans.js';

export function upstreamOf(ledger: Ledger, read: string): Upstream | undefined {
  const { dag = ledger.dag.id } = readOfKey(read);
  return ledger.upstream?.find((upstream) => upstream.dag === dag);
}

const choices = new WeakMap<DagHeader, Map<string, OnChange>>();

/** As deployed now. Of several waits that could have made the read, the most careful decides. With none, a person does. */
export function onChangeOf({ dag: header }: Ledger, key: string): OnChange {
  if (!choices.has(header)) choices.set(header, new Map());
  return cached(choices.get(header)!, key, () => {
    const { dag, task } = readOfKey(key);
    const ofDag = dag === undefined ? (header.previous ?? []) : header.waitsFor.filter((wait) => wait.dag === dag);
    const ofTask = ofDag.filter((read) => read.task === task);
    const given = (ofTask.length > 0 || dag === undefined ? ofTask : ofDag).map(({ onChange = 'rerun' }) => onChange);
    return (
      (['flag', 'rerun'] as const).find((choice) => given.includes(choice)) ?? (given.length > 0 ? 'ignore' : 'flag')
    );
  });
}

/** Each once and in one order, so that like dates have equal statuses. */
export function tidyCauses(causes: Cause[]): Cause[] | undefined {
  const byName = new Map(causes.map((one) => [JSON.stringify([one.read, one.inherited, one.lag, one.flag]), one]));
  return byName.size > 0 ? [...byName].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, cause]) => cause) : undefined;
}

export function causeOf(
  read: string,
  { lag, flagged, deleted }: Pick<Span, 'lag' | 'flagged' | 'deleted'>,
  inherited?: true,
): Cause {
  const flag = inherited ? 'upstream' : deleted ? 'deleted' : 'only';
  return { read, ...(inherited && { inherited }), ...(flagged ? { flag } : lag && { lag }) };
}

/** What one run has from stale runs of other DAGs. */
export function inheritedBy(ledger: Ledger, entry: Entry, reads: string[]): Cause[] {
  return reads.flatMap((read) => {
    const stale = onChangeOf(ledger, read) === 'ignore' ? [] : (upstreamOf(ledger, read)?.unsettled?.stale ?? []);
    return stale.flatMap((span) =>
      datesReading(ledger, entry, readOfKey(read), span) ? causeOf(read, span, true) : [],
    );
  });
}

export const hasRerunOnItsWay = ({ orders }: ActiveRun): boolean => orders.some(({ type }) => type === 'rerun');

/** The changes that an open run is known not to have read. */
export const missedBy = ({ causes = [], reading }: ActiveRun) =>
  causes.filter(({ read, stamp }) => (reading?.stamps[read] ?? Infinity) < stamp);

export function causesOfActive(ledger: Ledger, active: ActiveRun): Cause[] {
  const { stamps = {}, behind } = active.reading ?? {};
  // A repair that has left its cause standing stopped at a key, and another would too.
  const missed = missedBy(active).map(({ stamp, tried, ...cause }): Cause =>
    tried && !hasRerunOnItsWay(active) ? { read: cause.read, flag: 'key' } : cause,
  );
  const own = behind ? [{ read: OWN_TASKS, flag: behind.cause, spared: behind.spared }] : [];
  return tidyCauses([...missed, ...own, ...inheritedBy(ledger, active.slot, Object.keys(stamps))]) ?? [];
}

export interface Staleness {
  cause: Cause;
  flag?: Flag;
}

function flagOf(ledger: Ledger, run: Partial<DateStatus>, cause: Cause): Flag | undefined {
  if (cause.flag ?? cause.inherited) return cause.flag;
  if (onChangeOf(ledger, cause.read) !== 'rerun') return 'on_change';
  if (run.outcome === 'cancelled' || run.refused !== undefined) return 'cancelled';
  // Its dates would be repaired under other keys.
  if (run.wide && run.keyed) return 'key';
  const guard = run.marked ? 'marked' : run.guards?.[0];
  return guard ?? (ledger.schedule.pausedSince !== undefined || isRetired(ledger) ? 'paused' : undefined);
}

/** For dates that are not running, or for one run that is. Empty if they are fresh. */
export function stalenessOf(ledger: Ledger, entry: Entry): Staleness[] {
  const { run } = entry;
  const [active] = activeIn(ledger, entry);
  if (!run || !active) {
    const found = run?.stale?.map((cause) => ({ cause, flag: flagOf(ledger, run, cause) })) ?? [];
    // A part of a wide run is repaired from nothing, which would also run what was left for a person.
    const held = run?.wide && found.find(({ cause, flag }) => flag && !cause.inherited)?.flag;
    return held ? found.map(({ cause, flag }) => ({ cause, flag: cause.inherited ? flag : (flag ?? held) })) : found;
  }
  if (!active.reading) return [];
  const guards = active.format1 ? ['format_1' as const] : active.reading.guards;
  return causesOfActive(ledger, active).map((cause) => ({ cause, flag: flagOf(ledger, { guards }, cause) }));
}

export function concerns({ unread }: Ledger, { read, spared }: Cause, subject: Subject): boolean {
  if (subject === WHOLE_RUN) return true;
  return spared ? !spared.map(subjectOf).includes(subject) : !unread?.reads[subject]?.includes(read);
}

/** A repair whose dates are not those of the run before starts from nothing, so a wide one may run every task. */
export const repairConcerns = (ledger: Ledger, entry: Entry, cause: Cause, subject: Subject): boolean =>
  (ledger.dag.intervalsPerRun ?? 1) > 1 || entry.run?.wide !== undefined || concerns(ledger, cause, subject);

/** A wait is not met by a run that is about to be repaired. One that waits for a restate could be a day away. */
export const awaitsRepair = (ledger: Ledger, entry: Entry, task: string | undefined): boolean =>
  stalenessOf(ledger, entry).some(
    ({ cause, flag }) => !flag && !cause.lag && repairConcerns(ledger, entry, cause, subjectOf(task)),
  );
