// Requests as the Schedule's own history records them, which Temporal calls patches. Each is read once, whole.
import { TempodagError } from '../../base/errors.js';
import { LIMITS } from '../../base/limits.js';
import { ticksOf } from '../../timetable/ticks.js';
import { extendBackfill } from './backfill.js';
import { countAll } from './entry.js';
import { trigger } from './operator.js';
import {
  type Firings,
  type HistoryPosition,
  type KnownRange,
  type Ledger,
  type TickRange,
  wasRetiredAt,
} from './state.js';
import { addTemporalBackfill, backfillTicks, includes, namedBy, timesIn } from './tick-ranges.js';
import { describeRetired, warn } from './warnings.js';
import type { Reprocess } from '../../protocol/requests.js';

const RANGES_KEPT = 10;

export interface BackfillPatch extends TickRange {
  type: 'backfill';
  at: number;
  /** Its overlap policy, as Temporal's SDK spells it. Temporal's CLI sends `SKIP` unless told otherwise. */
  overlap?: string;
}

export type Patch = BackfillPatch | { type: 'trigger'; at: number };

export interface Patches {
  /** Oldest first. */
  patches: Patch[];
  position: HistoryPosition;
  /** Others follow `position`. */
  more: boolean;
}

export const unfinishedWarning = (dagId: string): string =>
  `A backfill of "${dagId}" named intervals that have not finished, and those were refused.`;

const asksForAll = ({ overlap }: BackfillPatch) => overlap === 'ALLOW_ALL' || overlap === 'BUFFER_ALL';

export function takePatches(ledger: Ledger, { patches, position, more }: Patches, now: number): void {
  const { requests } = ledger.schedule;
  for (const patch of patches) {
    if (wasRetiredAt(ledger, patch.at)) {
      warn(ledger, { message: describeRetired(ledger), at: now });
      continue;
    }
    // Only a backfill of some interval leaves a time that shows it was handled. What follows one that was not, was not.
    if (patch.type === 'backfill' && patch.at > (requests.handledUntil ?? Infinity)) {
      if (namedBy(ledger, patch, patch.at).length > 0) delete requests.handledUntil;
    }
    const earlier = requests.handledUntil !== undefined;
    if (patch.type === 'trigger') {
      if (earlier) requests.earlierTriggersUntil = patch.at;
      else triggerOrWarn(ledger, patch.at, now);
      continue;
    }
    const owed = earlier ? owedBy(ledger, patch) : undefined;
    const range = { first: patch.first, last: Math.min(patch.last, patch.at), at: patch.at };
    requests.ranges = [...requests.ranges, { ...range, owed }].slice(-RANGES_KEPT);
    if (!earlier) takeBackfill(ledger, patch, now);
  }
  requests.position = position;
  if (!more) delete requests.handledUntil;
}

function owedBy({ schedule }: Ledger, patch: BackfillPatch): KnownRange['owed'] {
  if (schedule.requests.lost) return 'whole';
  // With no policy at all the Schedule's own applies, which sends every tick.
  return asksForAll(patch) || !patch.overlap ? 'each' : 'rest';
}

function takeBackfill(ledger: Ledger, patch: BackfillPatch, now: number): void {
  const { id, schedule } = ledger.dag;
  // Judged as of when it was sent, so that it means the same however long it waited for a worker.
  const unfinished = schedule !== undefined && ticksOf(schedule).after(patch.at) <= patch.last;
  if (unfinished) warn(ledger, { message: unfinishedWarning(id), at: now });
  const range = { first: patch.first, last: Math.min(patch.last, patch.at) };
  if (backfillRange(ledger, range, asksForAll(patch) ? 'all' : 'failed', now) || unfinished) return;
  const message = schedule
    ? `A backfill of "${id}" ran nothing, since none of its intervals ends between --start-time and --end-time.`
    : `A backfill of "${id}" ran nothing, since it has no time schedule. Use \`temporal schedule trigger\`.`;
  warn(ledger, { message, at: now });
}

/** False if the range names no interval. */
function backfillRange(ledger: Ledger, range: TickRange, reprocess: Reprocess, now: number): boolean {
  const entries = namedBy(ledger, range, now);
  const count = countAll(ledger, entries);
  if (count > LIMITS.intervalsPerRequest) {
    const message =
      `A backfill of "${ledger.dag.id}" was refused: it named ${count} intervals, and one request may take at most ` +
      `${LIMITS.intervalsPerRequest}. Give a shorter range with --start-time and --end-time.`;
    warn(ledger, { message, at: now });
  } else if (count > 0) {
    extendBackfill(ledger, addTemporalBackfill(ledger, reprocess, now), entries, now);
  }
  return count > 0;
}

/** Nobody waits for the answer to a trigger that came through the Schedule. */
export function triggerOrWarn(ledger: Ledger, moment: number, now: number): void {
  try {
    trigger(ledger, { type: 'trigger', moment }, now);
  } catch (error) {
    if (!(error instanceof TempodagError)) throw error;
    warn(ledger, { message: error.message, at: now });
  }
}

export const rangeHolding = (ledger: Ledger, time: number): KnownRange | undefined =>
  ledger.schedule.requests.ranges.findLast((range) => includes(range, time));

/** A firing adds nothing to a patch that was taken up. One of an earlier patch shows what is left to do of that. */
export function takeEarlierFirings(ledger: Ledger, { ticks, triggers }: Firings, now: number): void {
  const { ranges, earlierTriggersUntil = -Infinity } = ledger.schedule.requests;
  const rule = ledger.dag.schedule;
  for (const time of triggers) if (time <= earlierTriggersUntil) triggerOrWarn(ledger, time, now);
  if (!rule || !ranges.some(({ owed }) => owed)) return;
  const single: number[] = [];
  for (const time of timesIn(rule, ticks)) {
    const range = rangeHolding(ledger, time);
    if (range?.owed === 'each') single.push(time);
    const isFirst = range && ticksOf(rule).before(time) < Math.max(range.first, ledger.dag.start ?? 0);
    if (range?.owed === 'rest' || (range?.owed === 'whole' && isFirst)) {
      delete range.owed;
      backfillRange(ledger, { first: time, last: range.last }, 'failed', now);
    }
  }
  backfillTicks(ledger, single, 'all', now);
}
