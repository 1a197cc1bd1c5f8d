// Runs that wait on this DAG: for `waitFor`, or for their own past.
import { runId } from '../../protocol/names.js';
import type { Unwatch, Watch } from '../../protocol/run.js';
import type { Turn } from './commands.js';
import { shortfall } from './coverage.js';
import { activeOn } from './demand.js';
import { dateEntriesOf } from './entry.js';
import { record } from './record.js';
import type { ActiveRun, HeldWatch, Ledger, TaskOutcome } from './state.js';
import { dateEntryOn } from './timeline.js';

const LOOK_UPS_AT_ONCE = 50;

export function track(ledger: Ledger, tasks: string[]): void {
  const fresh = [...new Set(tasks)].filter((task) => !ledger.tracked.includes(task));
  if (fresh.length === 0) return;
  ledger.tracked = [...ledger.tracked, ...fresh];
  const seq = ++ledger.seq;
  for (const active of ledger.active) active.orders.push({ type: 'track', seq, tasks: fresh });
}

export function watch(ledger: Ledger, added: Watch): void {
  unwatch(ledger, added);
  ledger.watches.push({ ...added });
  if (added.awaits.task !== undefined) track(ledger, [added.awaits.task]);
}

export function unwatch(ledger: Ledger, { runId, token }: Unwatch): void {
  ledger.watches = ledger.watches.filter((other) => other.runId !== runId || other.token !== token);
}

/** The run's own report may be older than a release, so the keeper must still hold each wait that it names. */
export function isStalled(ledger: Ledger, { stalled, stalledOn = [], slot: dateEntry }: ActiveRun): boolean {
  if (!stalled) return false;
  const id = runId(ledger.dag.id, dateEntry.from);
  const own = ledger.watches.filter((held) => held.runId === id && held.awaits.kind === 'past' && !held.ending);
  const tokens = new Set(own.map(({ token }) => token));
  return tokens.size > 0 && stalledOn.every((token) => tokens.has(token));
}

/** A stalled run may have lent its capacity, and goes on only once there is some again. */
export function mayWake(ledger: Ledger, active: ActiveRun): boolean {
  const working = ledger.active.filter((other) => !isStalled(ledger, other)).length;
  return !isStalled(ledger, active) || working < ledger.dag.maxActiveRuns;
}

/** Tells the run. The command's result is an `unwatch`. */
export function endWatch(held: HeldWatch, turn: Turn, failure?: string): void {
  const watch = { runId: held.runId, token: held.token };
  held.ending = { sent: true, failure };
  turn.commands.push(
    failure === undefined ? { type: 'release', watch } : { type: 'fail_wait', watch, reason: failure },
  );
}

export function releaseWatches(ledger: Ledger, turn: Turn): void {
  for (const held of ledger.watches) {
    const { awaits, ending } = held;
    if (ending) {
      if (!ending.sent) endWatch(held, turn, ending.failure);
      continue;
    }
    const waiter = awaits.kind === 'past' ? activeOn(ledger, awaits.logicalDate) : undefined;
    const { missing, unknown } = shortfall(ledger, awaits);
    if (awaits.kind === 'past' && !waiter) {
      unwatch(ledger, held);
    } else if (missing.length === 0 && (!waiter || mayWake(ledger, waiter))) {
      if (waiter) waiter.stalled = false;
      endWatch(held, turn);
    } else if (unknown.length > 0 && awaits.task !== undefined && !ledger.busy.lookingUp) {
      const dates: number[] = [];
      const newestFirst = awaits.kind === 'past';
      for (const { from } of dateEntriesOf(ledger, unknown, newestFirst))
        if (dates.push(from) === LOOK_UPS_AT_ONCE) break;
      ledger.busy.lookingUp = true;
      turn.commands.push({ type: 'look_up', task: awaits.task, dates });
    }
  }
}

/** `outcome` is absent where retention has removed the run. */
export interface LookedUp {
  date: number;
  outcome?: TaskOutcome;
}

export function lookedUp(ledger: Ledger, task: string, found: LookedUp[]): void {
  delete ledger.busy.lookingUp;
  for (const { date, outcome } of found) {
    const dateEntry = dateEntryOn(ledger, date);
    if (!dateEntry?.run || dateEntry.run.running || Object.hasOwn(dateEntry.run.tasks ?? {}, task)) continue;
    const known = outcome ?? (dateEntry.run.outcome === 'success' ? 'success' : 'failed');
    record(ledger, dateEntry, { ...dateEntry.run, tasks: { ...dateEntry.run.tasks, [task]: known } });
  }
}
