// What a mark would do, before it is made.
import { serverNowIso } from '../../base/clock.js';
import { countAll, dateEntriesOf } from '../../core/keeper/index.js';
import { followersOfMark, previewMark } from '../../core/run/index.js';
import type { MarkOrder } from '../../protocol/mark.js';
import type { ClientContext } from '../../temporal/context.js';
import { mapCalls } from '../../temporal/map-calls.js';
import type { DateInput, DateRange, MarkOptions, MarkReport } from '../types/index.js';
import { resultsOf } from './kept-results.js';
import { prepareMark } from './mark.js';

export async function markReport(
  ctx: ClientContext,
  dagId: string,
  dates: DateInput | DateRange,
  options: MarkOptions,
): Promise<MarkReport> {
  const { as, tasks = [] } = options;
  const { dag, entries, output, fills } = await prepareMark(ctx, dagId, dates, options);
  const { ledger, plan } = dag;
  const count = countAll(ledger, entries);
  if (tasks.length === 0) {
    const running = entries.filter(({ run }) => run?.running);
    return { count, stops: countAll(ledger, running), followers: [], withoutInput: [] };
  }

  const decision = { action: 'marked', by: '', at: serverNowIso() } as const;
  const order: MarkOrder = { type: 'mark', tasks, as, decision, output, fills };
  const givesNothing = as === 'success' && options.output === undefined;
  const effects = await mapCalls([...dateEntriesOf(ledger, entries)], async (dateEntry) => {
    const { record } = (await resultsOf(ctx, ledger, dateEntry)) ?? {};
    return {
      followers: record ? followersOfMark(plan, record, order) : [],
      withoutInput: givesNothing ? previewMark(plan, record, tasks).lacking.map(({ consumer }) => consumer) : [],
    };
  });
  const allOf = (name: 'followers' | 'withoutInput') => [...new Set(effects.flatMap((effect) => effect[name]))];
  return { count, stops: 0, followers: allOf('followers'), withoutInput: allOf('withoutInput') };
}
