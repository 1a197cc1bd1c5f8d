// Runs that wait on this DAG: for `waitFor`, or for their own past.
import { post } from '../../protocol/outbox.js';
import type { Release, Watch, WatchesMessage } from '../../protocol/run.js';
import { cached } from '../../timetable/units.js';
import type { Turn } from './commands.js';
import { needed, type Shortfall, shortfall } from './coverage.js';
import { activeOn } from './demand.js';
import { dateEntriesOf } from './entry.js';
import { record } from './record.js';
import type { ActiveRun, Entry, Ledger, TaskOutcome } from './state.js';
import { dateEntryOn } from './timeline.js';
import { addReader, nextStamp, stillSpreading } from './corrections/readers.js';
import { overlaps } from './corrections/spans.js';
import { heldBy, idOfSpan, locate, spanOf } from './locate.js';
import { oneDatePerRun } from './widths.js';

const LOOK_UPS_AT_ONCE = 50;

export function track(ledger: Ledger, tasks: string[]): void {
  const fresh = [...new Set(tasks)].filter((task) => !ledger.tracked.includes(task));
  if (fresh.length === 0) return;
  ledger.tracked = [...ledger.tracked, ...fresh];
  const seq = ++ledger.seq;
  for (const active of ledger.active) active.orders.push({ type: 'track', seq, tasks: fresh });
}

export function changeWatches(ledger: Ledger, { runId, changes }: WatchesMessage, now: number): void {
  const latest = new Map(changes.map(({ token, awaits }) => [token, awaits]));
  const added = [...latest].flatMap(([token, awaits]) => (awaits ? { runId, token, awaits } : []));
  ledger.watches = [...ledger.watches.filter((held) => held.runId !== runId || !latest.has(held.token)), ...added];
  if (added.some(({ awaits }) => awaits.kind === 'cover')) addReader(ledger, runId.split('/')[0]!, now);
  track(
    ledger,
    added.flatMap(({ awaits }) => awaits.task ?? []),
  );
}

/** The run's own report may be older than a release, so the keeper must still hold each wait that it names. */
export function isStalled(ledger: Ledger, { stalled, stalledOn = [], slot: dateEntry }: ActiveRun): boolean {
  if (!stalled) return false;
  const id = idOfSpan(ledger, dateEntry);
  const own = ledger.watches.filter((held) => held.runId === id && held.awaits.kind !== 'cover');
  const tokens = new Set(own.map(({ token }) => token));
  return tokens.size > 0 && stalledOn.every((token) => tokens.has(token));
}

/** A stalled run may have lent its capacity, and goes on only once there is some again. */
export function mayWake(ledger: Ledger, active: ActiveRun): boolean {
  return active.lent !== undefined || !isStalled(ledger, active) || hasFreePlace(ledger);
}

const hasFreePlace = (ledger: Ledger): boolean =>
  ledger.active.filter((other) => !other.lent && !isStalled(ledger, other)).length < ledger.dag.maxActiveRuns;

/** Runs that lent their places while they waited get them back before any other starts. */
export function returnPlaces(ledger: Ledger): void {
  for (const active of ledger.active.filter(({ lent, stop }) => lent === 'wanted' && !stop)) {
    if (!hasFreePlace(ledger)) return;
    active.lent = undefined;
    active.orders.push({ type: 'resume', seq: ++ledger.seq });
  }
}

/** Moves each watch for which `judge` gives an ending to the outbox, where it stays until its run has been told. */
export function endWatches(
  ledger: Ledger,
  judge: (watch: Watch, short: Shortfall) => Omit<Release, 'token'> | undefined,
): void {
  // Many tasks often wait for the same thing.
  const known = new Map<string, Shortfall>();
  const ended = new Set<Watch>();
  for (const held of ledger.watches) {
    const ending = judge(
      held,
      cached(known, JSON.stringify(held.awaits), () => shortfall(ledger, held.awaits)),
    );
    if (!ending) continue;
    post(ledger.outbox, held.runId, { type: 'release', token: held.token, ...ending });
    ended.add(held);
  }
  ledger.watches = ledger.watches.filter((held) => !ended.has(held));
}

function isSpreading(ledger: Ledger, { awaits }: Watch): boolean {
  const spans = awaits.kind === 'cover' ? stillSpreading(ledger) : [];
  return spans.some((span) => awaits.kind === 'cover' && overlaps(span, needed(ledger, awaits)));
}

export function releaseWatches(ledger: Ledger, turn: Turn): void {
  const waiterOf = ({ awaits }: Watch) => (awaits.kind === 'cover' ? undefined : activeOn(ledger, awaits.logicalDate));
  ledger.watches = ledger.watches.filter((held) => held.awaits.kind === 'cover' || waiterOf(held));
  let stamp: number | undefined;
  endWatches(ledger, (held, { missing, unknown, found }) => {
    const waiter = waiterOf(held);
    if (missing.length > 0 || (waiter && !mayWake(ledger, waiter))) return void lookUp(ledger, turn, held, unknown);
    if (isSpreading(ledger, held)) return undefined;
    if (waiter) waiter.stalled = false;
    if (held.awaits.kind === 'past') return {};
    const { logicalDate, runId, pass = 0 } = (found && locate(ledger, found.from)) ?? {};
    return {
      stamp: (stamp ??= nextStamp(ledger, turn.now)),
      ...(runId && { found: { logicalDate: logicalDate!, runId, rerun: pass } }),
    };
  });
}

function lookUp(ledger: Ledger, turn: Turn, { awaits }: Watch, unknown: Entry[]): void {
  if (unknown.length === 0 || awaits.task === undefined || ledger.busy.lookingUp) return;
  const dates: number[] = [];
  const newestFirst = awaits.kind !== 'cover';
  for (const { from } of dateEntriesOf(ledger, oneDatePerRun(ledger, unknown), newestFirst))
    if (dates.push(from) === LOOK_UPS_AT_ONCE) break;
  ledger.busy.lookingUp = true;
  turn.commands.push({ type: 'look_up', task: awaits.task, dates });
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
    for (const entry of heldBy(ledger, spanOf(ledger, dateEntry))) {
      record(ledger, entry, { ...entry.run!, tasks: { ...entry.run?.tasks, [task]: known } });
    }
  }
}
