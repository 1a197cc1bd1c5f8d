import type { HistoryEntry } from './history.js';

/** What an entry was done to, in a few words for the command line and the UI. `showDate` writes a logical date. */
export function describeChange(entry: HistoryEntry, showDate: (iso: string) => string): string {
  const { action, logicalDate, from, to, count, tasks, moreTasks, deployed, version, backfillId, olderThan } = entry;
  const build = entry.build === undefined ? '' : `, build ${entry.build}`;
  const done = deployed === 'pruned' ? 'retired' : deployed;
  if (action === 'deploy') return done ? `${done}, version ${version}${build}` : 'no DAG changed';
  const parts = [
    entry.asset,
    olderThan && `older than ${olderThan}`,
    backfillId && (action === 'cancel' ? `backfill ${backfillId}` : backfillId),
    logicalDate && showDate(logicalDate),
    from && to && `${count} run${count === 1 ? '' : 's'} from ${showDate(from)} to ${showDate(to)}`,
    tasks && tasks.join(', ') + (moreTasks ? ` and ${moreTasks} more` : ''),
    entry.as && `as ${entry.as}`,
    entry.reject && 'rejected',
  ];
  return parts.filter(Boolean).join(', ');
}
