// Which queued run gets a free place.
import type { Turn } from './commands.js';
import { activeOn, isReopened, queuedEntries } from './demand.js';
import { eligibleAt, firstSlot, lastSlot, onlyDate } from './entry.js';
import { isUnpaused } from './pause.js';
import { record } from './record.js';
import type { ActiveRun, Entry, Ledger } from './state.js';
import { runsIn, slotHolding } from './timeline.js';
import { isStalled } from './watches.js';

/** Ticks from Temporal's CLI arrive in any order, so their backfill gathers them this long before it starts. */
const GATHER_MS = 1_000;

/** Whether a run of this date fits beside `runs`. One that waits on its past yields only to an earlier date. */
function fits(ledger: Ledger, runs: ActiveRun[], limit: number, date: number): boolean {
  return runs.filter((active) => !(active.slot.from > date && isStalled(ledger, active))).length < limit;
}

/** Triggers go first; then the schedule and reruns, oldest first; then each backfill in its turn. */
function* candidates(ledger: Ledger, turn: Turn): Generator<Entry> {
  // A scattered backlog can be many thousands of entries, so they are read only if some date could fit.
  if (!fits(ledger, ledger.active, ledger.dag.maxActiveRuns, -Infinity)) return;
  const queued = queuedEntries(ledger).sort((a, b) => a.from - b.from);
  const hasPlace = ({ from, run }: Entry) =>
    !run?.running && !activeOn(ledger, from) && fits(ledger, ledger.active, ledger.dag.maxActiveRuns, from);

  for (const entry of queued) if (entry.run?.demand?.triggered && hasPlace(entry)) yield firstSlot(ledger, entry);

  for (const entry of queued) {
    const scheduled = entry.run?.demand?.scheduled;
    if (!(scheduled ?? isReopened(entry.run)) || !hasPlace(entry)) continue;
    const slot = firstSlot(ledger, entry);
    if (!scheduled) yield slot;
    else if (!turn.reached(eligibleAt(ledger, slot))) continue;
    else if (isUnpaused(ledger, turn)) yield slot;
    // Its place is kept while the Schedule is being asked, or backfills would always get there first.
    else if (ledger.schedule.pausedSince === undefined) return;
  }

  for (const { id, reverse, maxActive = Infinity, createdAt, endedAt, lastTickAt } of ledger.backfills) {
    if (endedAt !== undefined || (lastTickAt !== undefined && !turn.reached(createdAt + GATHER_MS))) continue;
    const own = ledger.active.filter(({ backfills }) => backfills.includes(id));
    if (!fits(ledger, own, maxActive, -Infinity)) continue;
    const entries = queued.filter(({ run }) => run?.demand?.backfills?.includes(id));
    for (const entry of reverse ? entries.reverse() : entries) {
      const slot = reverse ? latestEligible(ledger, entry, turn) : firstSlot(ledger, entry);
      const room = hasPlace(slot) && fits(ledger, own, maxActive, slot.from);
      if (room && turn.reached(eligibleAt(ledger, slot))) yield slot;
    }
  }
}

function latestEligible(ledger: Ledger, entry: Entry, turn: Turn): Entry {
  let slot = lastSlot(ledger, entry);
  while (slot.from > entry.from && !turn.reached(eligibleAt(ledger, slot))) {
    slot = slotHolding(ledger, slot.from - 1) ?? firstSlot(ledger, entry);
  }
  return slot;
}

export function admit(ledger: Ledger, turn: Turn): void {
  for (;;) {
    const [slot] = candidates(ledger, turn);
    if (!slot?.run) return;
    const { demand, ...run } = slot.run;
    const pass = (run.rerun ?? takeOverInstant(ledger, slot) ?? -1) + 1;
    record(ledger, slot, { kind: run.kind, backfillId: run.backfillId, running: true });
    ledger.active.push({
      slot,
      pass,
      rerun: pass,
      phase: 'due',
      since: turn.now,
      checkAt: turn.now,
      backfills: [...(demand?.backfills ?? [])],
      orders: [],
      sent: 0,
      serial: -1,
      tasks: {},
      stalled: false,
    });
  }
}

/** A run from before the DAG had a schedule covered no time. An interval with its date becomes its next pass. */
function takeOverInstant(ledger: Ledger, slot: Entry): number | undefined {
  const instant = slot.interval ? undefined : runsIn(ledger, onlyDate(slot.from)).find(({ interval }) => interval);
  if (instant) record(ledger, instant, undefined);
  return instant?.run?.rerun;
}
