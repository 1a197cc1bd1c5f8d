// A run from the moment it is admitted until its outcome is in the ledger.
import { asUnsent } from '../../protocol/outbox.js';
import type { RunOutcome } from '../../protocol/report.js';
import { changesResults, type LastReport, type RunOrder } from '../../protocol/run.js';
import { credit } from './backfill.js';
import type { Command, PassRequest, Turn } from './commands.js';
import { choreTime } from './chores.js';
import { activeOn, backfillsOf, isWhole, joined, shareOf, withoutAutomatic } from './demand.js';
import { intervalOf } from './entry.js';
import { zoneOfRun } from './offsets.js';
import { raiseAlert } from './outgoing.js';
import { reasonOf } from './reason.js';
import { record } from './record.js';
import { showDate } from './refusals.js';
import { takeReset } from './resets.js';
import type { ActiveRun, DateEntry, DateStatus, Ledger } from './state.js';
import { summaryOf } from './summary.js';
import { runsIn } from './timeline.js';
import { mayWake } from './watches.js';
import { warn } from './warnings.js';
import { restedOn, takeWrites, withOpenCauses, withStale } from './corrections/progress.js';
import { isRestated } from './corrections/restate.js';

const SLOWEST_INSPECTION_MS = 60_000;
const START_RETRY_MS = 1_000;
const START_WARNING_MS = 10_000;
/** The rest follow when these have been answered. */
const STARTS_AT_ONCE = 32;

export function tendActive(ledger: Ledger, turn: Turn): void {
  const passes: PassRequest[] = [];
  for (const active of ledger.active) {
    // A message goes to whichever pass is open when it arrives, so the next waits until none is on its way.
    if (active.phase === 'due' && ledger.busy.telling?.includes(active.slot.from)) continue;
    if (active.phase === 'due' && active.checkAt > turn.now) {
      turn.wakeBy(active.checkAt);
    } else if (active.phase === 'due' && passes.length < STARTS_AT_ONCE) {
      active.phase = 'starting';
      passes.push(passOf(ledger, active));
    } else if (active.phase === 'open') {
      instruct(ledger, active, turn);
    }
  }
  if (passes.length > 0) turn.commands.push({ type: 'start', passes });
  inspect(ledger, turn);
}

function passOf(ledger: Ledger, active: ActiveRun): PassRequest {
  const { slot: dateEntry, pass, stop, orders: since, regrouped, paramsFrom } = active;
  const { kind = 'manual', backfillId, demand = {}, wide } = dateEntry.run ?? {};
  const { id: dagId } = ledger.dag;
  const keep = !isWhole(demand) && pass > 0 && !regrouped;
  const orders = (demand.orders ?? []).flatMap((order): RunOrder[] =>
    order.type !== 'rerun' ? [order] : keep ? [{ ...withStale(order, dateEntry.run?.stale), rerun: pass }] : [],
  );
  const interval = intervalOf(ledger, dateEntry);
  const zone = zoneOfRun(ledger, dateEntry);
  const reason = reasonOf({ kind, demand }, pass);
  const run = {
    dagId,
    logicalDate: dateEntry.from,
    interval,
    ...zone,
    kind,
    backfillId,
    rerun: pass,
    reason,
    ...(wide && { intervals: wide.size }),
  };
  const { params, assetEvents } = demand;
  const lends =
    reason === 'repair' || reason === 'restate'
      ? 'all'
      : backfillsOf(demand).length > 0 && !demand.scheduled && !demand.triggered
        ? 'waits'
        : undefined;
  // What was asked since it was admitted goes with it. Sent afterwards, it would come after the first tasks had begun.
  // What was asked after a stop is for the pass that follows.
  return {
    run,
    orders: stop ? orders : [...orders, ...since],
    keep,
    cancelled: stop && true,
    params,
    assetEvents,
    ...(lends && { lends }),
    ...(regrouped && { regrouped }),
    ...(paramsFrom && { paramsFrom }),
  };
}

function instruct(ledger: Ledger, active: ActiveRun, turn: Turn): void {
  const date = active.slot.from;
  if (active.stop) {
    if (!active.stop.sent) tell(ledger, turn, { type: 'cancel', date });
    active.stop.sent = true;
    return;
  }
  const unsent = active.orders.filter(({ seq }) => seq > active.sent);
  const wakes = unsent.some(changesResults);
  if (unsent.length === 0 || (wakes && !mayWake(ledger, active))) return;
  if (wakes) active.stalled = false;
  // All unacknowledged orders go each time, so that a later message cannot overtake an earlier one.
  tell(ledger, turn, { type: 'send_orders', date, orders: [...active.orders] });
  active.sent = Math.max(...unsent.map(({ seq }) => seq));
}

function tell({ busy }: Ledger, turn: Turn, command: Extract<Command, { date: number }>): void {
  (busy.telling ??= []).push(command.date);
  turn.commands.push(command);
}

/** One order or cancel has reached its run, or found it closed. */
export function told({ busy: { telling = [] } }: Ledger, date: number): void {
  if (telling.includes(date)) telling.splice(telling.indexOf(date), 1);
}

/** The wait is the run's age, so it doubles. */
const nextInspection = (ledger: Ledger, { since }: ActiveRun, now: number): number =>
  Math.max(choreTime(ledger, now), choreTime(ledger, now, Math.min(now - since, SLOWEST_INSPECTION_MS)));

/** A terminated run says nothing, so open runs are looked at now and then. */
function inspect(ledger: Ledger, turn: Turn): void {
  const open = ledger.active.filter(({ phase }) => phase === 'open');
  if (ledger.busy.inspecting || open.length === 0) return;
  const dueAt = open.reduce((first, { checkAt }) => Math.min(first, checkAt), Infinity);
  if (dueAt > turn.now) return turn.wakeBy(dueAt);
  ledger.busy.inspecting = true;
  for (const active of open) {
    active.checkAt = nextInspection(ledger, active, turn.now);
    delete active.unseen;
  }
  turn.commands.push({
    type: 'inspect',
    runs: open.map(({ slot: dateEntry, pass }) => ({ date: dateEntry.from, pass })),
  });
}

export interface StartResult {
  date: number;
  pass: number;
  /**
   * `busy`: the pass before is still closing, or there was an error that may pass. `refused`: one that will not.
   * `expired`: the results that it was to keep are gone.
   */
  result: 'started' | 'busy' | 'refused' | 'expired';
  /** The error, in short. */
  cause?: string;
}

export function started(ledger: Ledger, { date, pass, result, cause }: StartResult, now: number): void {
  const active = activeOn(ledger, date);
  if (active?.pass !== pass || active.phase !== 'starting') return;
  const failingFor = noteStartError(ledger, active, result === 'busy' ? cause : undefined, now);
  switch (result) {
    case 'started':
      return void Object.assign(active, { phase: 'open', unseen: true, checkAt: choreTime(ledger, now) });
    case 'busy': {
      const pause = Math.min(Math.max(START_RETRY_MS, Math.round(failingFor / 10)), SLOWEST_INSPECTION_MS);
      return void Object.assign(active, { phase: 'due', checkAt: now + pause });
    }
    case 'refused':
      return failUnstarted(ledger, active, `Temporal refused to start it: ${cause}`, now);
    case 'expired':
      return leaveExpired(ledger, active, now);
  }
}

/** Shows a warning for as long as errors keep a run from starting, and gives how long they have. */
function noteStartError(ledger: Ledger, active: ActiveRun, cause: string | undefined, now: number): number {
  if (cause === undefined && active.failingSince === undefined) return 0;
  const opening = `The run of "${ledger.dag.id}" at ${showDate(ledger, active.slot.from)} cannot be started`;
  ledger.warnings = ledger.warnings.filter(({ message }) => !message.startsWith(opening) || cause !== undefined);
  active.failingSince = cause === undefined ? undefined : (active.failingSince ?? now);
  const failingFor = now - (active.failingSince ?? now);
  const isShown = ledger.warnings.some(({ message }) => message.startsWith(opening));
  if (failingFor >= START_WARNING_MS && !isShown)
    warn(ledger, { message: `${opening}, and is being tried again: ${cause}`, at: now });
  return failingFor;
}

/** A pass that never began leaves its dates in the run that they had, unless it was to take them out of that. */
function placeOfUnstarted({ slot, pass }: ActiveRun): Pick<DateStatus, 'wide' | 'lastPass'> {
  return slot.run?.rerun === undefined
    ? { wide: undefined, lastPass: pass > 0 ? pass - 1 : undefined }
    : { wide: slot.run.wide };
}

function failUnstarted(ledger: Ledger, active: ActiveRun, refused: string, now: number): void {
  const { kind = 'manual', backfillId, rerun, reset, reads, guards, keyed, stale } = active.slot.run ?? {};
  const mark = active.stop?.mark;
  const outcome = mark?.as ?? (active.stop ? 'cancelled' : 'failed');
  const run: DateStatus = {
    kind,
    backfillId,
    rerun,
    reset,
    outcome,
    marked: mark?.decision,
    refused,
    ...placeOfUnstarted(active),
    reads,
    guards,
    keyed,
    stale: withOpenCauses(active, stale),
  };
  leave(ledger, active, run, outcome, [], now);
  if (!active.stop) reportSilentEnd(ledger, { ...active.slot, run }, refused, now);
}

/** A run that never began, or was terminated, cannot call `onFailure` itself. */
function reportSilentEnd(ledger: Ledger, dateEntry: DateEntry, error: string, now: number): void {
  const text = `${ledger.dag.id} ${showDate(ledger, dateEntry.from)} did not finish. ${error}`;
  warn(ledger, { message: text, at: now, date: dateEntry.from, unmet: true });
  raiseAlert(ledger, 'onFailure', { ...summaryOf(ledger, dateEntry), text, error }, now);
}

function leaveExpired(ledger: Ledger, active: ActiveRun, now: number): void {
  const date = active.slot.from;
  const { demand, ...before } = active.slot.run as DateStatus;
  const shown = showDate(ledger, date);
  const message =
    `The results of "${ledger.dag.id}" at ${shown} have expired, so its tasks were not rerun or marked. ` +
    `To run all of it: tempodag rerun ${ledger.dag.id} "${shown}"`;
  const ofParams =
    `"${ledger.dag.id}" at ${shown} was not run again, since the params that it had have expired with its results. ` +
    'Give them with `tempodag backfill --params`.';
  warn(ledger, { message: active.paramsFrom ? ofParams : message, at: now, date });
  const kept = {
    ...before,
    ...placeOfUnstarted(active),
    guards: [...new Set([...(before.guards ?? []), 'expired' as const])],
  };
  leave(
    ledger,
    active,
    { ...kept, stale: withOpenCauses(active, before.stale) },
    before.outcome ?? 'cancelled',
    [],
    now,
  );
}

export function progressed(ledger: Ledger, progress: LastReport, now: number): void {
  if (progress.reset !== undefined) takeReset(ledger, progress, now);
  const active = activeOn(ledger, progress.logicalDate);
  if (active?.pass !== progress.pass || (progress.serial <= active.serial && !progress.outcome)) return;
  active.serial = progress.serial;
  delete active.unseen;
  active.orders = active.orders.filter(({ seq }) => seq > progress.applied);
  active.tasks = progress.tasks;
  // A rerun or mark that is on its way will wake it.
  active.stalled =
    progress.stalled && !active.orders.some((order) => changesResults(order) && order.seq <= active.sent);
  active.stalledOn = progress.stalledOn;
  active.approvals = progress.approvals;
  active.idle = progress.idle;
  active.lent = active.orders.some(({ type }) => type === 'resume') ? undefined : progress.lent;
  if (progress.terminated === undefined) active.reading = progress.reading;
  takeWrites(ledger, active, progress, now);
  if (!progress.outcome) return;

  const { kind = 'manual', backfillId, rerun: earlier = 0, reset: earlierReset } = active.slot.run ?? {};
  // A reset can bring back an earlier pass.
  const [rerun, reset] = [Math.max(earlier, progress.rerun), active.reset ?? earlierReset];
  const mark = active.stop?.mark;
  const outcome = mark?.as ?? progress.outcome;
  const tasks = mark || Object.keys(progress.tasks).length === 0 ? undefined : progress.tasks;
  const rested = restedOn(ledger, active, progress);
  const run: DateStatus = {
    kind,
    backfillId,
    rerun,
    outcome,
    tasks,
    marked: mark?.decision,
    reset,
    wide: active.slot.run?.wide,
    wasWide: active.slot.run?.wasWide,
    ...rested,
  };
  if (progress.warned) run.warned = true;
  const unapplied = active.orders.filter(changesResults);
  leave(ledger, active, run, outcome, unapplied, now);
  if (progress.terminated) reportSilentEnd(ledger, { ...active.slot, run }, progress.terminated, now);
}

function leave(
  ledger: Ledger,
  active: ActiveRun,
  run: DateStatus,
  outcome: RunOutcome,
  orders: RunOrder[],
  now: number,
) {
  const parts = runsIn(ledger, active.slot).filter(
    (part) => part.run?.running && !part.interval === !active.slot.interval,
  );
  ledger.active = ledger.active.filter((other) => other !== active);
  for (const part of parts) {
    const asked = orders.length > 0 ? joined(part.run?.demand, { orders }) : part.run?.demand;
    record(ledger, part, { ...run, demand: asked && !isRestated(run) ? withoutAutomatic(asked) : asked });
  }
  // A rerun that it has not applied counts the pass that follows.
  const waiting = backfillsOf({ orders });
  for (const id of active.backfills) if (!waiting.includes(id)) credit(ledger, [id], outcome, shareOf(active, id), now);
}

/** After a keeper was terminated, nothing that it had in flight will be answered. */
export function forgetInFlight(ledger: Ledger): void {
  ledger.busy = {};
  ledger.outbox = asUnsent(ledger.outbox);
  ledger.schedule.checkedAt = 0;
  ledger.schedule.readAt = 0;
  for (const active of ledger.active) {
    if (active.phase === 'starting' || active.unseen) active.phase = 'due';
    delete active.unseen;
    if (active.stop) active.stop.sent = false;
    active.sent = 0;
    active.checkAt = 0;
  }
}
