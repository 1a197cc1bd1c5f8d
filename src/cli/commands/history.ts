import type { Command } from 'commander';
import type { HistoryFilter, TempodagClient } from '../../client/types/index.js';
import { describeChange } from '../../protocol/describe-change.js';
import type { HistoryEntry } from '../../protocol/history.js';
import { wholeNumber } from '../arguments.js';
import { connected, examples, type Globals } from '../command.js';
import { plain, table } from '../format/text.js';
import { showDate } from '../format/time.js';
import { note, report } from '../output.js';
import type { Zoned } from '../../timetable/types.js';

const ENTRIES_SHOWN = 100;

export function addHistory(program: Command): void {
  program
    .command('history')
    .summary('list who changed what, and why')
    .description("Lists the changes that people have made to the project's DAGs, oldest first.")
    .argument('[DAG]', 'only this DAG, which may have been deleted')
    .option('--since <DURATION>', 'only this far back, such as 7d')
    .option('--date <DATE>', "only changes to that DAG's run of this logical date")
    .option('--limit <N>', `only the newest N (default: ${ENTRIES_SHOWN}, or all with --json)`, wholeNumber(1))
    .addHelpText('after', examples('history --since 7d', 'history orders --date 2024-10-01'))
    .action(connected(history));
}

function formatHistory(entries: HistoryEntry[], zones: Map<string | undefined, Zoned>): string {
  const rows = entries.map((entry) => [
    entry.at.slice(0, 19).replace('T', ' '),
    entry.by,
    entry.action,
    entry.dagId,
    describeChange(entry, (date) => showDate(date, zones.get(entry.dagId) ?? 'UTC')),
    entry.note,
  ]);
  return table(['AT (UTC)', 'BY', 'ACTION', 'DAG', 'WHAT', 'NOTE'], rows);
}

async function history(client: TempodagClient, flags: Globals & HistoryFilter, dagId?: string): Promise<void> {
  const { since, date } = flags;
  const cut = flags.limit === undefined && !flags.json;
  const found = await client.history({ dagId, since, date, limit: cut ? ENTRIES_SHOWN + 1 : flags.limit });
  const zones = new Map((flags.json ? [] : await client.dags()).map((dag) => [dag.dagId, dag]));
  const none = plain(`No changes to ${dagId ?? `the project "${client.project}"`}${since ? ' in that time' : ''}.`);
  report(flags, cut ? found.slice(-ENTRIES_SHOWN) : found, (shown) =>
    shown.length > 0 ? formatHistory(shown, zones) : none,
  );
  if (cut && found.length > ENTRIES_SHOWN)
    note(`These are the newest ${ENTRIES_SHOWN}. For more, use --limit or --json.`);
}
