// A run knows what it waits for, and only a ledger knows which dates of that are lacking.
import {
  type DateEntry,
  dateEntryHolding,
  describeMissing,
  type Ledger,
  lifeOf,
  shortfall,
  showDate,
} from '../../core/keeper/index.js';
import type { Explanation } from '../../protocol/report.js';
import type { Watch } from '../../protocol/run.js';
import type { ClientContext } from '../../temporal/context.js';
import { openIfDeployed } from './open-dag.js';
import type { RunExplanation } from './run-detail.js';

type Awaits = NonNullable<RunExplanation['awaits']>;

function describeCover(upstream: Ledger, awaits: Awaits): string | undefined {
  const { dag, task } = awaits;
  const short = shortfall(upstream, awaits);
  const [gap, last] = [short.missing[0], short.missing.at(-1)];
  if (!gap || !last) return undefined;
  const what = task === undefined ? `"${dag}"` : `${task} in "${dag}"`;
  const life = lifeOf(upstream);
  if (gap.start < life.start || last.end > life.end) {
    const bound =
      gap.start < life.start
        ? `starts only at ${showDate(upstream, life.start)}`
        : `has no interval from ${showDate(upstream, life.end)} on`;
    return `waits for ${what}, which ${bound}, so the wait can never be met; move that bound, or mark the wait as a success`;
  }
  const first = dateEntryHolding(upstream, gap.start);
  const next = first ? `why ${dag} "${showDate(upstream, first.from)}"` : `runs ${dag}`;
  const goal = first?.run?.stale && first.run.outcome === 'success' ? 'be repaired' : 'succeed';
  return `waits for ${what} to ${goal} at ${describeMissing(upstream, short)}; see \`tempodag ${next}\``;
}

function firstLacking(ledger: Ledger, awaits: Watch['awaits']): Explanation['awaited'] {
  const [gap] = shortfall(ledger, awaits).missing;
  const first = gap && dateEntryHolding(ledger, gap.start);
  return { dagId: ledger.dag.id, ...(first && { logicalDate: new Date(first.from).toISOString() }) };
}

export async function nameAwaited(
  ctx: ClientContext,
  ledger: Ledger,
  dateEntry: DateEntry,
  { awaits, ...own }: RunExplanation,
): Promise<Explanation> {
  if (own.cause === 'past' && own.task !== undefined) {
    const task = own.task.replace(/\[.*$/s, '');
    const past = { kind: 'past', logicalDate: dateEntry.from, task } as const;
    const previous = describeMissing(ledger, shortfall(ledger, past));
    const message = `${task} has dependsOnPast, and has not succeeded at ${previous}; rerun or mark it there.`;
    return previous ? { ...own, message, awaited: firstLacking(ledger, past) } : own;
  }
  if (!awaits) return own;
  if (awaits.kind === 'previous') {
    const earlier = describeMissing(ledger, shortfall(ledger, awaits));
    const message = `${own.task} reads the previous output of ${awaits.task}, and waits for that at ${earlier}.`;
    return earlier ? { ...own, message, awaited: firstLacking(ledger, awaits) } : own;
  }
  const upstream = await openIfDeployed(ctx, awaits.dag);
  const predicate = upstream
    ? describeCover(upstream.ledger, awaits)
    : `waits for "${awaits.dag}", which is not deployed; deploy it`;
  const awaited = upstream && firstLacking(upstream.ledger, awaits);
  return predicate ? { ...own, message: `${own.task} ${predicate}.`, ...(awaited && { awaited }) } : own;
}
