// Says once that runs are stale and will not repair themselves.
import type { Turn } from '../commands.js';
import { ALL_DATES, countAll, firstDateEntry } from '../entry.js';
import { raiseAlert } from '../outgoing.js';
import { record } from '../record.js';
import { showDate } from '../refusals.js';
import type { Ledger } from '../state.js';
import { summaryOf } from '../summary.js';
import { runsIn } from '../timeline.js';
import { needsPerson } from './explain.js';

/** A long correction flags runs one by one. They share an alert until it is over, or this long has passed. */
const GATHER_MS = 600_000;

export function alertOfFlagged(ledger: Ledger, turn: Turn): void {
  if (![ledger.intervals, ledger.instants].some((entries) => entries.some(({ run }) => run?.stale ?? run?.alerted))) {
    return void delete ledger.flaggedSince;
  }
  const ended = runsIn(ledger, ALL_DATES).filter(({ run }) => (run?.stale ?? run?.alerted) && !run?.demand);
  const fresh = ended.filter((entry) => !entry.run?.alerted && needsPerson(ledger, entry));
  for (const entry of ended) {
    if (entry.run?.alerted && !needsPerson(ledger, entry)) record(ledger, entry, { ...entry.run, alerted: undefined });
  }
  const [first] = fresh;
  if (!first) return void delete ledger.flaggedSince;
  const dueAt = (ledger.flaggedSince ??= turn.now) + GATHER_MS;
  if (dueAt > turn.now && ledger.upstream?.some(({ unsettled }) => unsettled?.busy.length)) return turn.wakeBy(dueAt);

  const { id } = ledger.dag;
  const run = summaryOf(ledger, firstDateEntry(ledger, first));
  const others = countAll(ledger, fresh) - 1;
  const text =
    `${id} ${showDate(ledger, first.from)}${others > 0 ? ` (and ${others} more)` : ''} is stale, and stays so ` +
    `because ${needsPerson(ledger, first)}. See \`tempodag stale ${id}\`.`;
  raiseAlert(ledger, 'onWarning', { ...run, text }, turn.now);
  for (const entry of fresh) record(ledger, entry, { ...entry.run!, alerted: true });
  delete ledger.flaggedSince;
}
