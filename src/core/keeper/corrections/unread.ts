// A wait for one task counts only what is above that task, so the keeper must know which reads are not.
import type { Plan } from '../../../protocol/plan.js';
import { keyOfRead, readsOf, subjectOf } from '../../../protocol/reads.js';
import type { Ledger } from '../state.js';
import { assumedReads } from './progress.js';

function readsAbove({ tasks }: Plan, position: number): Set<string> {
  const above = new Set([position]);
  for (const one of above) for (const parent of tasks[one]!.parents ?? []) above.add(parent);
  return new Set([...above].flatMap((one) => readsOf(tasks[one]!).map(keyOfRead)));
}

/** The ledger has no tasks, so whoever has the Plan calls this when either may have changed. */
export function keepUnread(ledger: Ledger, plan: Plan): void {
  const of = `${plan.version} ${ledger.tracked.length}`;
  if (ledger.unread?.of === of || ledger.tracked.length === 0) return;
  const [all, tracked] = [assumedReads(ledger), new Set(ledger.tracked)];
  if (!all) return void delete ledger.unread;
  const reads = plan.tasks.flatMap(({ id }, position) => {
    const above = tracked.has(id) && readsAbove(plan, position);
    const others = above ? all.filter((read) => !above.has(read)) : [];
    return others.length > 0 ? [[subjectOf(id), others] as const] : [];
  });
  ledger.unread = { of, reads: Object.fromEntries(reads) };
}
