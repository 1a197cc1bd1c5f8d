import { serverNow } from '../../base/clock.js';
import { ALL_DATES, countAll, type Entry, finished, lastDateEntry, type Ledger } from '../../core/keeper/index.js';
import type { ClientContext } from '../../temporal/context.js';
import type { RunFilter, UnrunDates } from '../types/index.js';
import { datesOf } from './dates.js';
import { listDags, openDag } from './open-dag.js';

function stretchesIn(ledger: Ledger, entries: Entry[]): UnrunDates[] {
  const stretches: Entry[][] = [];
  for (const [position, entry] of entries.entries()) {
    if (entry.run) continue;
    if (position > 0 && !entries[position - 1]!.run) stretches.at(-1)!.push(entry);
    else stretches.push([entry]);
  }
  return stretches.map((stretch) => ({
    dagId: ledger.dag.id,
    from: new Date(stretch[0]!.from).toISOString(),
    to: new Date(lastDateEntry(ledger, stretch.at(-1)!).from).toISOString(),
    count: countAll(ledger, stretch),
  }));
}

export async function unrun(ctx: ClientContext, { dagId, date }: RunFilter): Promise<UnrunDates[]> {
  const dags = dagId === undefined ? await listDags(ctx) : [await openDag(ctx, dagId)];
  return dags.flatMap(({ ledger }) => {
    if (!ledger.dag.schedule) return [];
    const ranges = date === undefined ? [ALL_DATES] : datesOf(ledger, date, 'new');
    return ranges.flatMap((dates) => stretchesIn(ledger, finished(ledger, serverNow(), dates)));
  });
}
