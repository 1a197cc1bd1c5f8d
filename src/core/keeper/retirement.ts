// A DAG that `deploy --prune` has retired. It starts nothing, and keeps its record and its queue for a later deploy.
import type { Interval } from '../../timetable/types.js';
import { intervalOf } from './entry.js';
import { describeMissing } from './explain.js';
import { refuse } from './refusals.js';
import { isRetired, type Ledger } from './state.js';
import { describeRetired } from './warnings.js';
import { endWatches } from './watches.js';

export function refuseIfRetired(ledger: Ledger): void {
  if (isRetired(ledger)) refuse(describeRetired(ledger));
}

/** Whether a person is asking for a run, or for a change to one's results. Cancelling is neither. */
export const asksForRuns = ({ type }: { type: string }): boolean =>
  ['trigger', 'backfill', 'rerun', 'mark'].includes(type);

/** Fails each wait that not even the open runs can end. */
export function failHopelessWaits(ledger: Ledger): void {
  const running = ledger.active
    .map(({ slot: dateEntry }) => intervalOf(ledger, dateEntry))
    .map(({ start, end }) => ({ start, end: Math.max(end, start + 1) }))
    .sort((a, b) => a.start - b.start);
  const isRunning = (gap: Interval) =>
    running.reduce((until, { start, end }) => (start <= until ? Math.max(until, end) : until), gap.start) >= gap.end;

  endWatches(ledger, ({ awaits }, short) => {
    if (awaits.kind !== 'cover' || short.unknown.length > 0 || short.missing.every(isRunning)) return undefined;
    const what = awaits.task === undefined ? 'success' : `success of "${awaits.task}"`;
    const failure =
      `The DAG "${ledger.dag.id}" is retired, and has no ${what} at ${describeMissing(ledger, short)}. ` +
      'Deploy it again and rerun this task, or remove the wait.';
    return { failure };
  });
}
