import { formatDuration } from '../../timetable/duration.js';
import type { Turn } from './commands.js';
import { activeOn } from './demand.js';
import { eligibleAt, lastDateEntry, dateEntriesOf } from './entry.js';
import { raiseAlert } from './outgoing.js';
import { showDate } from './refusals.js';
import type { Entry, Ledger } from './state.js';
import { summaryOf } from './summary.js';
import { bounds, finished, dateEntryFrom } from './timeline.js';
import { warn } from './warnings.js';

/** After a long outage, only the latest few missed deadlines are worth an alert each. */
const ALERTS_AT_ONCE = 10;

/** Judges each interval once, at its deadline, whether its run is going, queued or was never started. */
export function judgeDeadlines(ledger: Ledger, turn: Turn): void {
  const { deadlines, dag } = ledger;
  if (!deadlines || dag.deadline === undefined) return;
  const { from, to } = bounds(ledger);
  const next = dateEntryFrom(ledger, Math.max(from, deadlines.cursor));
  if (!next || next.from >= to) return;
  const dueAt = Math.max(eligibleAt(ledger, next), deadlines.since) + dag.deadline;
  if (dueAt > turn.now) return turn.wakeBy(dueAt);

  const overdue = finished(ledger, turn.now - dag.deadline - dag.delay, { from: next.from, to });
  // Not the entry's end: under `at`, a changed schedule can bring the next date forward.
  deadlines.cursor = lastDateEntry(ledger, overdue.at(-1) ?? next).from + 1;
  const missed: Entry[] = [];
  const unmet = overdue.filter(({ run }) => run?.outcome !== 'success');
  for (const dateEntry of dateEntriesOf(ledger, unmet, true)) if (missed.unshift(dateEntry) === ALERTS_AT_ONCE) break;
  for (const dateEntry of missed) {
    // The schedule had passed over this one before the deadline was deployed.
    if (
      !dateEntry.run &&
      dateEntry.from < (ledger.cursor ?? -Infinity) &&
      eligibleAt(ledger, dateEntry) < deadlines.since
    )
      continue;
    // It succeeded in time, and is being run again.
    if (activeOn(ledger, dateEntry.from)?.slot.run?.outcome === 'success') continue;
    const run = summaryOf(ledger, dateEntry);
    const text =
      `${dag.id} at ${showDate(ledger, dateEntry.from)} has not succeeded within its deadline of ` +
      `${formatDuration(dag.deadline)}: ${run.state === 'queued' ? 'it has not started' : `its state is ${run.state}`}.`;
    raiseAlert(ledger, 'onDeadline', { ...run, text }, turn.now);
    warn(ledger, { message: text, at: turn.now, date: dateEntry.from, unmet: true });
  }
  judgeDeadlines(ledger, turn);
}
