// `previous()` makes a DAG a reader of its own earlier dates.
import { keyOfRead } from '../../../protocol/reads.js';
import type { RunOrder } from '../../../protocol/run.js';
import { activeIn, enqueue, singly } from '../demand.js';
import { ALL_DATES } from '../entry.js';
import { spanOf } from '../locate.js';
import type { ActiveRun, DateStatus, Ledger } from '../state.js';
import { runsIn } from '../timeline.js';
import { causeOf, onChangeOf } from './causes.js';
import { keepForPeople, upstreamNamed } from './hear.js';
import { addCause, addOpenCause } from './inherit.js';
import { nextStamp } from './readers.js';
import { spanOfEntry } from './spans.js';

/** A mark may have left it with no output, and later dates then read past it. */
function gaveOutput({ tasks = {}, outcome, marked, guards }: Partial<DateStatus>, task: string): boolean {
  return !marked && !guards?.includes('marked') && (Object.hasOwn(tasks, task) ? tasks[task] : outcome) === 'success';
}

/** Makes stale the later dates that read, or should have read, this run's output of the task. */
export function outputChanged(ledger: Ledger, changed: ActiveRun, task: string, now: number): void {
  const read = keyOfRead({ task });
  if (onChangeOf(ledger, read) === 'ignore') return;
  const { repairs, ...passedOn } = changed.passesOn ?? {};
  // Its own earlier dates come first in any case, so it has no restate to wait for.
  const cause = causeOf(read, { flagged: passedOn.flagged });
  const later = runsIn(ledger, { ...ALL_DATES, from: changed.slot.to }).flatMap((entry) => singly(ledger, entry));
  for (const entry of later) {
    const [active] = activeIn(ledger, entry);
    const isLast =
      gaveOutput({ ...active?.slot.run, ...entry.run }, task) || gaveOutput({ tasks: active?.tasks }, task);
    const readers = isLast && !active ? { ...entry, to: Math.min(entry.to, spanOf(ledger, entry).to) } : entry;
    if (active) addOpenCause(active, cause, nextStamp(ledger, now));
    else if (entry.run?.reads?.includes(read)) {
      addCause(ledger, readers, cause);
      if (repairs && !entry.run.demand)
        for (const stale of runsIn(ledger, readers))
          enqueue(ledger, stale, 'manual', { orders: [repairOrder(ledger)] });
    }
    if (active ?? entry.run?.reads)
      keepForPeople(upstreamNamed(ledger, ledger.dag.id), [spanOfEntry(ledger, changed.slot, [])]);
    if (isLast) return;
  }
}

/** As `rerun --stale` gives. */
function repairOrder(ledger: Ledger): RunOrder {
  const selection = { tasks: [], failed: false, descendants: true, ancestors: false, stale: [] };
  return { type: 'rerun', seq: ++ledger.seq, rerun: 0, selection };
}
