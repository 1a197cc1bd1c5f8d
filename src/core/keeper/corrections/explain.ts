// What `why` says of a stale run.
import { shellWord } from '../../../base/shell-word.js';
import { readOfKey } from '../../../protocol/reads.js';
import type { Explanation } from '../../../protocol/report.js';
import { formatDate } from '../../../timetable/date.js';
import { formatDuration } from '../../../timetable/duration.js';
import { showDate } from '../refusals.js';
import type { DateEntry, Entry, Ledger } from '../state.js';
import { describeStaleness, flagOfEntry } from './describe.js';
import { type Hold, holdOf, repairable } from './repair.js';
import { FLAG_REASONS } from '../../../protocol/flags.js';
import { heldBy, spanOf } from '../locate.js';
import { stalenessOf } from './causes.js';

/** Why only a person can end the entry's staleness, if that is so. It completes "It stays stale because". */
export function needsPerson(ledger: Ledger, entry: Entry): string | undefined {
  const flag = flagOfEntry(ledger, entry);
  const hold = flag ? undefined : holdOf(ledger, entry);
  return flag ? FLAG_REASONS[flag] : hold?.why === 'unmet' ? describeHold(ledger, hold) : undefined;
}

export function describeHold(ledger: Ledger, { why, read, span }: Hold): string {
  const { dag = '' } = readOfKey(read);
  const from = `from ${formatDate(span.start, ledger.dag)} (${ledger.dag.timezone})`;
  return {
    busy: `"${dag}" is running again ${from}, or is about to`,
    unmet: `"${dag}" ran again ${from} with no success; rerun or mark it there`,
    stale: `"${dag}" is stale ${from}, and is repaired first`,
    restating: `"${dag}" has yet to be restated ${from}, ${formatDuration(span.lag ?? 0)} after each interval`,
  }[why];
}

/** Undefined for a run that is fresh. */
export function explainStale(ledger: Ledger, asked: DateEntry): Explanation | undefined {
  // Only some dates of a wide run may be.
  const run =
    [asked, ...heldBy(ledger, spanOf(ledger, asked))].find((part) => stalenessOf(ledger, part).length > 0) ?? asked;
  const { stale: [first, ...others] = [], flagged } = describeStaleness(ledger, [run]);
  if (!first) return undefined;
  const { id, maxActiveRuns } = ledger.dag;
  const show = (iso: string) => formatDate(Date.parse(iso), ledger.dag);
  const more = others.length > 0 ? ` and ${others.length} more` : '';
  const opening = `It is stale, since it read "${first.dagId}" from ${show(first.start)} to ${show(first.end)}${more}`;
  const command = (...words: string[]) => `\`tempodag ${words.map(shellWord).join(' ')}\``;
  const date = showDate(ledger, run.from);
  if (flagged === 'upstream') {
    return { cause: 'stale', message: `${opening}, which is flagged; repair that, and see ${command('stale')}.` };
  }
  if (flagged) {
    const accept = command('mark', id, date, '--as', 'success');
    const fix = flagged === 'paused' ? command('resume', id) : command('rerun', id, date, '--stale');
    return {
      cause: 'stale',
      message: `${opening}, and stays so because ${FLAG_REASONS[flagged]}; repair it with ${fix}, or accept it with ${accept}.`,
    };
  }
  if (repairable(ledger, run).length === 0) {
    return {
      cause: 'repair',
      message: `${opening}, which is stale itself; it is repaired after that, if that changes.`,
    };
  }
  const hold = holdOf(ledger, run);
  const turn = run.run?.running
    ? 'it is repaired once its tasks have stopped'
    : `its repair starts in its turn under a maxActiveRuns of ${maxActiveRuns}`;
  return {
    cause: 'repair',
    message: `${opening}; ${hold ? `its repair is held back, because ${describeHold(ledger, hold)}` : turn}.`,
  };
}
