// Which queued run starts next.
import type { Turn } from './commands.js';
import { activeOn, backfillsOf, isReopened, isReopenedAlone, isWhole, queuedEntries, withdraw } from './demand.js';
import { ALL_DATES, countDates, dateEntriesOf, eligibleAt, firstDateEntry } from './entry.js';
import { pauseState, schedulePauseCheck } from './pause.js';
import type { ActiveRun, Backfill, DateEntry, Entry, Ledger, RunEntry } from './state.js';
import { finishedBefore, runsIn } from './timeline.js';
import { isStalled } from './watches.js';
import type { RerunOrder } from '../../protocol/run.js';
import { neighboursToRepair, repairsDue } from './corrections/repair.js';
import { activate } from './activate.js';
import { credit } from './backfill.js';
import { heldBy, isSplit, spanOf } from './locate.js';
import { describeSplit } from './refusals.js';
import { warn } from './warnings.js';
import { firstRunOf, needsResults, takesItsRun } from './widths.js';

/** Ticks from Temporal's CLI arrive in any order, so their backfill gathers them this long before it starts. */
const GATHER_MS = 1_000;

/** Whether a run of this date fits beside `runs`. One that waits on its past yields only to an earlier date. */
function fits(ledger: Ledger, runs: ActiveRun[], limit: number, date: number): boolean {
  return runs.filter((active) => !(active.slot.from > date && isStalled(ledger, active))).length < limit;
}

interface Ready {
  dateEntry: DateEntry;
  repair?: RerunOrder;
  backfill?: Backfill;
}

/** What is next for the free capacity: a date that can start, or the reason why one cannot yet. */
type Candidate = Ready | { notBefore: number } | { pause: 'paused' | 'unknown' };

/** Triggers go first; then the schedule and reruns, oldest first; then repairs and restates, and each backfill in its turn. */
function* candidates(ledger: Ledger, now: number): Generator<Candidate> {
  // A scattered backlog can be many thousands of entries, so they are read only if some date could fit.
  const unlent = ledger.active.filter(({ lent }) => !lent);
  if (!fits(ledger, unlent, ledger.dag.maxActiveRuns, -Infinity)) return;
  const queued = queuedEntries(ledger).sort((a, b) => a.from - b.from);
  // A place that is lent goes to no run that could lend it again, or there would be no bound on open runs.
  const hasCapacity = ({ from, run }: Entry, among = ledger.active) =>
    !run?.running && !activeOn(ledger, from) && fits(ledger, among, ledger.dag.maxActiveRuns, from);

  for (const entry of queued) {
    if (entry.run?.demand?.triggered && hasCapacity(entry, unlent)) yield { dateEntry: firstDateEntry(ledger, entry) };
  }

  const pause = pauseState(ledger, now);
  for (const entry of queued) {
    const scheduled = entry.run?.demand?.scheduled;
    if (!(scheduled ?? isReopenedAlone(entry.run)) || !hasCapacity(entry, unlent)) continue;
    const dateEntry = firstDateEntry(ledger, entry);
    const notBefore = eligibleAt(ledger, dateEntry);
    if (scheduled && notBefore > now) yield { notBefore };
    else yield scheduled && pause !== 'running' ? { pause } : { dateEntry };
  }

  if (!fits(ledger, ledger.active, ledger.dag.maxActiveRuns, -Infinity)) return;
  const unlessPaused = (candidate: Candidate): Candidate => (pause === 'running' ? candidate : { pause });
  for (const entry of queued) {
    const isOwed =
      isReopened(entry.run) && entry.run?.demand?.orders?.some((order) => 'reason' in order && order.reason);
    if (isOwed && hasCapacity(entry)) yield unlessPaused({ dateEntry: firstDateEntry(ledger, entry) });
  }
  for (const { entry, order } of repairsDue(ledger)) {
    if (hasCapacity(entry)) yield unlessPaused({ dateEntry: firstDateEntry(ledger, entry), repair: order });
    if (pause !== 'running') break;
  }
  for (const backfill of ledger.backfills) {
    const { id, reverse, maxActive = Infinity, createdAt, endedAt, lastTickAt } = backfill;
    if (endedAt !== undefined) continue;
    if (lastTickAt !== undefined && createdAt + GATHER_MS > now) {
      yield { notBefore: createdAt + GATHER_MS };
      continue;
    }
    const own = ledger.active.filter(({ backfills }) => backfills.includes(id));
    if (!fits(ledger, own, maxActive, -Infinity)) continue;
    const entries = queued.filter(({ run }) => backfillsOf(run?.demand).includes(id));
    for (const entry of reverse ? entries.reverse() : entries) {
      // In reverse, the latest dates may still be waiting out their `delay`.
      for (const dateEntry of dateEntriesOf(ledger, [entry], reverse)) {
        const notBefore = dateEntry.run?.demand?.backfills ? eligibleAt(ledger, dateEntry) : 0;
        if (notBefore > now) yield { notBefore };
        else if (hasCapacity(dateEntry) && fits(ledger, own, maxActive, dateEntry.from)) yield { dateEntry, backfill };
        if (!reverse || notBefore <= now) break;
      }
    }
  }
}

/** Gives the first candidate that can start, and arranges to look again at those before it. */
function takeNext(ledger: Ledger, turn: Turn): Ready | undefined {
  for (const candidate of candidates(ledger, turn.now)) {
    if ('dateEntry' in candidate) return candidate;
    if ('notBefore' in candidate) turn.wakeBy(candidate.notBefore);
    else schedulePauseCheck(ledger, turn);
    // Capacity is kept while the Schedule is being asked, or backfills would always get there first.
    if ('pause' in candidate && candidate.pause === 'unknown') break;
  }
  return undefined;
}

/** The date that is next, with the neighbours that can share its run. */
function datesToRun(ledger: Ledger, { dateEntry, repair, backfill }: Ready, now: number): RunEntry {
  const { intervalsPerRun = 1, delay } = ledger.dag;
  const demand = repair ? { orders: [{ ...repair, seq: ++ledger.seq }] } : dateEntry.run?.demand;
  const asked = (entry: Entry): Entry => (repair ? { ...entry, run: { ...entry.run!, demand } } : entry);
  if (needsResults(demand) || takesItsRun(ledger, asked(dateEntry))) return spanOf(ledger, asked(dateEntry));
  const limits = ledger.backfills.filter(({ id }) => demand?.backfills?.includes(id));
  const most = Math.min(intervalsPerRun, ...limits.map((one) => one.intervalsPerRun ?? Infinity));
  if (most === 1 || dateEntry.interval) return asked(dateEntry);

  const eligible = isWhole(demand ?? {}) ? finishedBefore(ledger, now - delay) : ALL_DATES.to;
  const side = backfill?.reverse
    ? { ...ALL_DATES, to: dateEntry.to }
    : { from: dateEntry.from, to: Math.max(eligible, dateEntry.to) };
  const entries = repair
    ? neighboursToRepair(ledger, dateEntry, repair)
    : runsIn(ledger, side).filter(({ interval }) => !interval);
  return firstRunOf(ledger, entries.map(asked), most, backfill?.reverse);
}

export function admit(ledger: Ledger, turn: Turn): void {
  for (let next; (next = takeNext(ledger, turn));) {
    const dates = datesToRun(ledger, next, turn.now);
    const isLost = needsResults(dates.run?.demand) && isSplit(ledger, dates);
    if (!isLost) activate(ledger, { ...dates, run: dates.run! }, turn.now);
    else dropOrders(ledger, next.dateEntry, turn.now);
  }
}

/** Some of a wide run's dates have run apart from it since its tasks were asked for, so its results are out of date. */
function dropOrders(ledger: Ledger, dateEntry: DateEntry, now: number): void {
  for (const entry of heldBy(ledger, spanOf(ledger, dateEntry)).filter(({ run }) => needsResults(run?.demand))) {
    credit(ledger, backfillsOf(entry.run?.demand), 'cancelled', countDates(ledger, entry), now);
    withdraw(ledger, entry, {});
  }
  warn(ledger, { message: describeSplit(ledger, dateEntry), at: now, date: dateEntry.from });
}
