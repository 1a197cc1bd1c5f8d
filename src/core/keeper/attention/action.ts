import { shellWord } from '../../../base/shell-word.js';
import type { AttentionAction } from '../../../protocol/attention.js';
import { lastDateEntry } from '../entry.js';
import { showDate } from '../refusals.js';
import type { Finding } from './finding.js';

export function actionOf({ action: type, ledger, entries, task }: Finding, now: number): AttentionAction | undefined {
  if (!type) return undefined;
  const dagId = ledger.dag.id;
  const lastEntry = entries.at(-1);
  const [first, last] = [entries[0]?.from ?? now, lastEntry ? lastDateEntry(ledger, lastEntry).from : now];
  const range = ['--from', showDate(ledger, first), '--to', showDate(ledger, last)];
  const dates = first === last ? [showDate(ledger, first)] : range;
  const words = {
    rerun: ['rerun', dagId, ...dates, '--failed'],
    repair: ['rerun', dagId, ...range, '--stale'],
    backfill: ['backfill', dagId, ...range],
    approve: ['approve', dagId, ...dates, task ?? ''],
    resume: ['resume', dagId],
    accept: ['mark', dagId, ...dates, '--as', 'success'],
  }[type];
  const command = ['tempodag', ...words].map(shellWord).join(' ');
  if (type === 'resume') return { type, dagId, command };
  const [from, to] = [new Date(first).toISOString(), new Date(last).toISOString()];
  return { type, dagId, from, to, ...(task !== undefined && { task }), command };
}
