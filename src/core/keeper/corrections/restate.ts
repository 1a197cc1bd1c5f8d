// Runs each interval again some time after its end, for data that comes late.
import type { RerunOrder } from '../../../protocol/run.js';
import type { Turn } from '../commands.js';
import { activeIn, enqueue, joined, singly } from '../demand.js';
import { intervalOf, lastDateEntry } from '../entry.js';
import { pauseState, schedulePauseCheck } from '../pause.js';
import { record } from '../record.js';
import type { Entry, Ledger } from '../state.js';
import { bounds, dateEntryFrom, finished, finishedBefore } from '../timeline.js';
import { OWN_TASKS } from '../../../protocol/reads.js';
import { addCause } from './inherit.js';

/** A new offset applies to the times that come after its deploy, so that it does not run years again. */
export function keepRestates(ledger: Ledger, at: number): void {
  const { restate = [], schedule } = ledger.dag;
  const restates = (schedule ? restate : []).map(
    (lag) => ledger.restates?.find((known) => known.lag === lag) ?? { lag, cursor: finishedBefore(ledger, at - lag) },
  );
  ledger.restates = restates.length > 0 ? restates : undefined;
}

function restate(ledger: Ledger, entry: Entry, order: RerunOrder & { seq: number }): void {
  const { run } = entry;
  // A pass that is still to begin will read the late data.
  if (!run || run.demand?.orders?.some((other) => other.type === 'rerun' && other.reason === 'restate')) return;
  const [active] = activeIn(ledger, entry);
  if (active) {
    const dueAt = intervalOf(ledger, lastDateEntry(ledger, entry)).end + order.lag!;
    if (active.since < dueAt && !active.stop)
      record(ledger, entry, { ...run, demand: joined(run.demand, { orders: [order] }) });
  } else if (run.rerun !== undefined && isRestated(run)) {
    if (run.wide && run.keyed) addCause(ledger, entry, { read: OWN_TASKS, flag: 'key', spared: [] });
    else enqueue(ledger, entry, 'manual', { orders: [order] });
  }
}

export const isRestated = ({ outcome, marked, guards }: NonNullable<Entry['run']>): boolean =>
  outcome !== 'cancelled' && !marked && !guards?.includes('marked');

export function restateWhatIsDue(ledger: Ledger, turn: Turn): void {
  const { from, to } = bounds(ledger);
  // The longest offset first, so that it is the one that counts for a date that has several overdue.
  for (const position of ledger.restates?.toReversed() ?? []) {
    const { lag } = position;
    for (let next; (next = dateEntryFrom(ledger, Math.max(from, position.cursor))) && next.from < to;) {
      const dueAt = intervalOf(ledger, next).end + lag;
      if (dueAt > turn.now) {
        turn.wakeBy(dueAt);
        break;
      }
      if (pauseState(ledger, turn.now) !== 'running') return schedulePauseCheck(ledger, turn);
      const due = finished(ledger, turn.now - lag, { from: next.from, to });
      const selection = { tasks: [], failed: false, descendants: true, ancestors: false };
      const order = { type: 'rerun', seq: ++ledger.seq, rerun: 0, selection, reason: 'restate', lag } as const;
      for (const entry of due.flatMap((whole) => singly(ledger, whole))) restate(ledger, entry, order);
      position.cursor = lastDateEntry(ledger, due.at(-1) ?? next).from + 1;
    }
  }
}
