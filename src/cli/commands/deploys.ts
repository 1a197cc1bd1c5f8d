import type { Command } from 'commander';
import type { DeploySummary, TempodagClient } from '../../client/types/index.js';
import { connected, type Globals } from '../command.js';
import { plain, some, table } from '../format/text.js';
import { report } from '../output.js';

const DEPLOYS_SHOWN = 20;

export function addDeploys(program: Command): void {
  program
    .command('deploys')
    .summary('list the deploys, and which old workers can go')
    .description("Lists the project's deploys, oldest first, with the open runs that still need each one's build.")
    .action(connected(deploys));
}

function formatDeploys(all: DeploySummary[]): string {
  const shown = all.filter(({ openRuns, current }, at) => openRuns > 0 || current || at >= all.length - DEPLOYS_SHOWN);
  const rows = shown.map(({ at, by, build, dags, openRuns, current, note }) => [
    at.slice(0, 19).replace('T', ' '),
    by,
    build,
    some(dags, 3),
    String(openRuns),
    current ? 'current' : build && (openRuns > 0 ? 'still needed' : 'can go'),
    note,
  ]);
  const rest = all.length > shown.length ? `\n--json also lists ${all.length - shown.length} older ones.` : '';
  return table(['AT (UTC)', 'BY', 'BUILD', 'DAGS', 'OPEN RUNS', 'ITS WORKERS', 'NOTE'], rows) + rest;
}

async function deploys(client: TempodagClient, flags: Globals): Promise<void> {
  const none = plain(`No deploy of the project "${client.project}" is on record.`);
  report(flags, await client.deploys(), (all) => (all.length > 0 ? formatDeploys(all) : none));
}
