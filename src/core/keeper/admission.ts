// Which queued run starts next.
import type { Turn } from './commands.js';
import { activeOn, backfillsOf, isReopened, isReopenedAlone, isWhole, newActiveRun, queuedEntries } from './demand.js';
import { dateEntriesOf, eligibleAt, firstDateEntry, onlyDate } from './entry.js';
import { pauseState, schedulePauseCheck } from './pause.js';
import { record } from './record.js';
import type { ActiveRun, DateEntry, Entry, Ledger } from './state.js';
import { runsIn } from './timeline.js';
import { isStalled } from './watches.js';
import type { RerunOrder } from '../../protocol/run.js';
import { carryCauses, noteRerun } from './corrections/progress.js';
import { repairsDue } from './corrections/repair.js';

/** Ticks from Temporal's CLI arrive in any order, so their backfill gathers them this long before it starts. */
const GATHER_MS = 1_000;

/** Whether a run of this date fits beside `runs`. One that waits on its past yields only to an earlier date. */
function fits(ledger: Ledger, runs: ActiveRun[], limit: number, date: number): boolean {
  return runs.filter((active) => !(active.slot.from > date && isStalled(ledger, active))).length < limit;
}

/** What is in line for the free capacity: a date that can start, or the reason why one cannot yet. */
type Candidate =
  { dateEntry: DateEntry; repair?: RerunOrder } | { notBefore: number } | { pause: 'paused' | 'unknown' };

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
  for (const { id, reverse, maxActive = Infinity, createdAt, endedAt, lastTickAt } of ledger.backfills) {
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
        else if (hasCapacity(dateEntry) && fits(ledger, own, maxActive, dateEntry.from)) yield { dateEntry };
        if (!reverse || notBefore <= now) break;
      }
    }
  }
}

/** Gives the first candidate that can start, and arranges to look again at those before it. */
function takeNext(ledger: Ledger, turn: Turn): DateEntry | undefined {
  for (const candidate of candidates(ledger, turn.now)) {
    if ('dateEntry' in candidate) {
      const { dateEntry, repair } = candidate;
      if (!repair) return dateEntry;
      return { ...dateEntry, run: { ...dateEntry.run!, demand: { orders: [{ ...repair, seq: ++ledger.seq }] } } };
    }
    if ('notBefore' in candidate) turn.wakeBy(candidate.notBefore);
    else schedulePauseCheck(ledger, turn);
    // Capacity is kept while the Schedule is being asked, or backfills would always get there first.
    if ('pause' in candidate && candidate.pause === 'unknown') break;
  }
  return undefined;
}

export function admit(ledger: Ledger, turn: Turn): void {
  for (;;) {
    const dateEntry = takeNext(ledger, turn);
    if (!dateEntry?.run) return;
    const { run } = dateEntry;
    const pass = (run.rerun ?? takeOverInstant(ledger, dateEntry) ?? -1) + 1;
    record(ledger, dateEntry, { kind: run.kind, backfillId: run.backfillId, running: true });
    const active = newActiveRun(dateEntry, pass, turn.now);
    carryCauses(ledger, active);
    for (const order of isWhole(run.demand ?? {}) ? [] : (run.demand?.orders ?? [])) {
      if (order.type === 'rerun') noteRerun(active, order);
    }
    ledger.active.push(active);
  }
}

/** A run from before the DAG had a schedule covered no time. An interval with its date becomes its next pass. */
function takeOverInstant(ledger: Ledger, dateEntry: DateEntry): number | undefined {
  const instant = dateEntry.interval
    ? undefined
    : runsIn(ledger, onlyDate(dateEntry.from)).find(({ interval }) => interval);
  if (instant) record(ledger, instant, undefined);
  return instant?.run?.rerun;
}
