// When a stale run may be repaired: once nothing that it reads is still changing.
import type { Span } from '../../../protocol/corrections.js';
import { readOfKey } from '../../../protocol/reads.js';
import { changesResults, type RerunOrder } from '../../../protocol/run.js';
import type { Turn } from '../commands.js';
import { activeIn } from '../demand.js';
import { ALL_DATES, firstDateEntry } from '../entry.js';
import { pauseState, schedulePauseCheck } from '../pause.js';
import type { Cause, Entry, Ledger } from '../state.js';
import { runsIn } from '../timeline.js';
import { stalenessOf, upstreamOf } from './causes.js';
import { noteRerun } from './progress.js';
import { apartFrom, datesReading } from './spans.js';

/** A pause is left out, since the keeper must go on asking whether it is over. */
export const repairable = (ledger: Ledger, entry: Entry): Cause[] =>
  stalenessOf(ledger, entry).flatMap(({ cause, flag = 'paused' }) =>
    cause.inherited || flag !== 'paused' ? [] : cause,
  );

/** Time of another DAG that a repair waits for. */
export interface Hold {
  why: 'busy' | 'unmet' | 'stale' | 'restating';
  read: string;
  span: Span;
}

/** What can hold the repair of one of `causes`, which comes of a restate with the offset `lag`, or of none. */
export function* holdsOn(ledger: Ledger, entry: Entry, causes: Cause[], lag: number | undefined): Generator<Hold> {
  const reads = entry.run?.reads ?? Object.keys(activeIn(ledger, entry)[0]?.reading?.stamps ?? {});
  for (const read of reads) {
    const { busy = [], unmet = [], stale = [], restating = [] } = upstreamOf(ledger, read)?.unsettled ?? {};
    const spans = {
      unmet: causes.some((cause) => cause.read === read) ? unmet : [],
      busy,
      stale: stale.filter((span) => !span.flagged && (span.lag ?? lag) === lag),
      restating: restating.filter((span) => span.lag === lag),
    };
    for (const why of ['unmet', 'busy', 'stale', 'restating'] as const)
      for (const span of spans[why]) yield { why, read, span };
  }
}

export interface Repair {
  entry: Entry;
  order: RerunOrder;
}

/** The earliest dates of the entry that can be repaired now. */
function repairOf(ledger: Ledger, entry: Entry): Repair | undefined {
  const causes = repairable(ledger, entry);
  const repairs = [...new Set(causes.map(({ lag }) => lag))].flatMap((lag) => {
    let free = [entry];
    for (const { read, span } of holdsOn(ledger, entry, causes, lag)) {
      free = free.flatMap((part) => apartFrom(part, datesReading(ledger, part, readOfKey(read), span)));
    }
    const stale = [...new Set(causes.map((cause) => cause.read))];
    const selection = { tasks: [], failed: false, descendants: true, ancestors: false, stale };
    return free[0]
      ? { entry: free[0], order: { type: 'rerun', rerun: 0, selection, reason: 'repair', lag } as const }
      : [];
  });
  return repairs.sort((a, b) => a.entry.from - b.entry.from || (a.order.lag ?? 0) - (b.order.lag ?? 0))[0];
}

/** The first thing that keeps a repair of the entry's dates from starting. */
export function holdOf(ledger: Ledger, entry: Entry): Hold | undefined {
  const causes = repairable(ledger, entry);
  const holds = [...new Set(causes.map(({ lag }) => lag))].map((lag) =>
    [...holdsOn(ledger, entry, causes, lag)].find(({ read, span }) =>
      datesReading(ledger, entry, readOfKey(read), span),
    ),
  );
  return holds.includes(undefined) ? undefined : holds[0];
}

/** A date that is queued has a pass coming, and is judged again after that. */
const dueRepairOf = (ledger: Ledger, entry: Entry): Repair | undefined =>
  entry.run?.stale && !entry.run.demand ? repairOf(ledger, entry) : undefined;

/** Oldest first. */
export function* repairsDue(ledger: Ledger): Generator<Repair> {
  if (!ledger.upstream) return;
  for (const entry of runsIn(ledger, ALL_DATES)) {
    const repair = dueRepairOf(ledger, entry);
    const isOrdered = ledger.dag.previous !== undefined || ledger.dag.pastTasks.length > 0;
    // Dates that build on each other keep their order, but none waits for a failure or a restate elsewhere.
    const hold =
      isOrdered &&
      repair?.entry.from !== entry.from &&
      entry.run?.stale &&
      holdOf(ledger, firstDateEntry(ledger, entry));
    if (hold && (hold.why === 'busy' || (hold.why === 'stale' && !hold.span.lag))) return;
    if (repair) yield repair;
  }
}

/** From that date on, those that are due for the same repair, up to the first that is not. */
export function neighboursToRepair(ledger: Ledger, first: Entry, order: RerunOrder): Entry[] {
  const due: Entry[] = [];
  for (const entry of runsIn(ledger, { ...ALL_DATES, from: first.from }).filter(({ interval }) => !interval)) {
    const repair = dueRepairOf(ledger, entry);
    if (repair?.entry.from !== (due.at(-1)?.to ?? first.from) || repair.order.lag !== order.lag) break;
    due.push(repair.entry);
  }
  return due;
}

/** A run that waits for a person must not go on with old figures. One that is at work is repaired when it has ended. */
export function repairIdleRuns(ledger: Ledger, turn: Turn): void {
  for (const active of ledger.active) {
    if (!active.idle || !active.causes || active.stop || active.orders.some(changesResults)) continue;
    const repair = repairOf(ledger, { ...active.slot, run: { kind: 'manual', running: true } });
    if (!repair) continue;
    if (pauseState(ledger, turn.now) !== 'running') return schedulePauseCheck(ledger, turn);
    active.orders.push({ ...repair.order, seq: ++ledger.seq, rerun: ++active.rerun });
    noteRerun(active, repair.order);
  }
}
