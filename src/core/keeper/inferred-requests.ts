// Requests worked out from their firings, where the Schedule's history cannot be read. Temporal fires the first tick of
// a backfill with no overlap policy, and only counts those that it skips. Where that leaves doubt, we warn.
import { firesAt, nthFiring } from '../../timetable/firings.js';
import type { TickRule } from '../../timetable/types.js';
import { HOUR, MINUTE, mod, SECOND } from '../../timetable/units.js';
import { extendBackfill } from './backfill.js';
import { classifyFiring } from './firing.js';
import { rangeHolding, triggerOrWarn } from './patches.js';
import type { CountedRange, Ledger } from './state.js';
import { addTemporalBackfill, backfillTicks, gathering, includes, namedBy, timesIn } from './tick-ranges.js';
import { warn } from './warnings.js';

/** How long a lone tick waits for others, which would show that Temporal is sending them all. */
const LONE_TICK_MS = 3_000;
/** Temporal works through a long range in batches, at most a minute apart. */
const NEXT_BATCH_MS = 2 * MINUTE;
const TRIGGERS_AT_ONCE = 100;

interface Action {
  /** What it fired for. Only a trigger's is not a whole second. */
  time: number;
  startedAt: number;
}

/** From one description of the Schedule, so these agree with each other. */
export interface Actions {
  /** The latest ten, oldest first. */
  recent: Action[];
  /** All the firings that an overlap policy has ever dropped. */
  skipped: number;
  /** Whether a tick's workflow is open, beside which more would be dropped. */
  open: boolean;
  /** The latest change. Some servers count each request as one. */
  changedAt: number;
}

const secondOf = (time: number) => time - mod(time, SECOND);

/** Takes up the firings that are due. If it is too soon to tell, it changes nothing and says when to read again. */
export function inferRequests(ledger: Ledger, actions: Actions, now: number): number | undefined {
  const { requests } = ledger.schedule;
  const { due, skipped: known } = requests;
  const rule = ledger.dag.schedule;
  const fresh = actions.recent.filter(({ startedAt }) => startedAt > requests.startedUntil);
  const ticks = rule ? timesIn(rule, due.ticks).filter((time) => !isAccountedFor(ledger, actions, time, now)) : [];
  // A lower count is that of a new Schedule.
  const skipped = known === undefined ? 0 : actions.skipped - (known > actions.skipped ? 0 : known);

  const lone = ticks.length === 1 && skipped === 0 && !gathering(ledger, 'all', now);
  if (lone && now < (requests.loneUntil ??= now + LONE_TICK_MS)) return requests.loneUntil;
  delete requests.loneUntil;

  // A trigger on the second of a firing may pass for that firing, so these are taken from the description alone.
  const onFirings = actions.recent.filter(({ time }) => rule && time !== secondOf(time) && firesAt(rule, time));
  const others = due.triggers.filter((moment) => !onFirings.some(({ time }) => secondOf(time) === secondOf(moment)));
  for (const moment of others) triggerOrWarn(ledger, moment, now);
  for (const action of onFirings) if (fresh.includes(action)) triggerOrWarn(ledger, action.time, now);
  if (due.overflowed) warnOfDoubt(ledger, now);

  if (!rule) {
    // With no ticks to backfill, only triggers can have been dropped.
    for (let count = Math.min(skipped, TRIGGERS_AT_ONCE); count > 0; count--) triggerOrWarn(ledger, now, now);
    return undefined;
  }
  const fired = fresh.filter(
    ({ time, startedAt }) => ticks.includes(time) || classifyFiring(rule, time, startedAt) === 'backfill',
  );
  const alone = actions.changedAt <= (fired[0]?.startedAt ?? Infinity);
  const isLastBatch = lone && followedRange(ledger, rule, actions, ticks[0], now);
  if (skipped > 0 || isLastBatch) {
    const firsts = [
      ...ticks.filter((tick) => !fired.some(({ time }) => time === tick)),
      ...fired.map(({ time }) => time),
    ];
    const certain = alone && (firsts.length > 0 || due.triggers.length === 0);
    if (!certain || !takeCounted(ledger, rule, actions, firsts, skipped, now)) {
      backfillTicks(ledger, firsts, 'failed', now);
      warnOfDoubt(ledger, now);
    }
  } else if (known === undefined && actions.skipped > 0 && ticks.length > 0) {
    backfillTicks(ledger, ticks, 'failed', now);
    warnOfDoubt(ledger, now);
  } else {
    takeSingle(ledger, ticks, alone && !lone, now);
  }
  if (requests.counted) requests.counted.open &&= actions.open;
  return undefined;
}

/** Whether this tick is a trigger's, or lies in a range that has just been taken up. */
function isAccountedFor(ledger: Ledger, { recent }: Actions, time: number, now: number): boolean {
  const { counted } = ledger.schedule.requests;
  const action = recent.findLast((action) => secondOf(action.time) === time);
  if (action && action.time !== time) return true;
  if (counted && action && action.startedAt <= counted.startedAt && includes(counted, time)) return true;
  // The history was readable until a moment ago.
  const range = rangeHolding(ledger, time);
  return range !== undefined && !range.owed && now - range.at < HOUR;
}

/** The range of which a batch is the next part. The batch begins with `first`, unless all of it was skipped. */
function followedRange(ledger: Ledger, rule: TickRule, actions: Actions, first: number | undefined, now: number) {
  const { counted } = ledger.schedule.requests;
  if (!counted || actions.changedAt > counted.startedAt) return undefined;
  const next = first === undefined || first === nthFiring(rule, counted.last, 1, now);
  return next && (counted.open || now - counted.at < NEXT_BATCH_MS) ? counted : undefined;
}

/** `firsts` began batches whose other firings were skipped. False if they cannot be of one range. */
function takeCounted(
  ledger: Ledger,
  rule: TickRule,
  actions: Actions,
  firsts: number[],
  skipped: number,
  now: number,
): boolean {
  const followed = followedRange(ledger, rule, actions, firsts[0], now);
  const first = firsts[0] ?? (followed && nthFiring(rule, followed.last, 1, now));
  if (first === undefined) return false;
  const others = firsts.length + skipped - 1;
  const range = { first, last: others > 0 ? nthFiring(rule, first, others, now) : first };
  if (!firsts.every((time) => includes(range, time))) return false;

  const entries = namedBy(ledger, range, now);
  let backfill = ledger.backfills.find(({ id }) => id === followed?.backfillId);
  if (entries.length > 0) backfill ??= addTemporalBackfill(ledger, 'failed', now);
  if (backfill && !backfill.cancelled) extendBackfill(ledger, backfill, entries, now);
  ledger.schedule.requests.counted = {
    first: followed?.first ?? first,
    last: range.last,
    backfillId: backfill?.id,
    startedAt: actions.recent.findLast(({ time }) => firsts.includes(time))?.startedAt ?? followed?.startedAt ?? now,
    open: true,
    at: now,
  } satisfies CountedRange;
  return true;
}

/** Several ticks of one request, with none skipped, were sent with AllowAll or BufferAll. Of any others, we cannot tell. */
function takeSingle(ledger: Ledger, ticks: number[], again: boolean, now: number): void {
  const backfill = backfillTicks(ledger, ticks, again ? 'all' : 'failed', now);
  if (again || !backfill?.kept) return;
  const { id } = ledger.dag;
  const message =
    `A backfill of "${id}" left alone what had succeeded, since this Temporal server does not show its overlap ` +
    `policy. To run such a date again: tempodag rerun ${id} DATE`;
  warn(ledger, { message, at: now });
}

function warnOfDoubt(ledger: Ledger, now: number): void {
  const { id } = ledger.dag;
  const message =
    `Temporal dropped some or all of a backfill or trigger of "${id}", and this server does not show which. ` +
    `See what is missing with \`tempodag gaps ${id}\`, and use \`tempodag backfill\` or \`tempodag trigger\`.`;
  warn(ledger, { message, at: now });
}
