import type { Command } from 'commander';
import type { DateRange, EmitOptions, Family, RunFilter, TempodagClient } from '../../client/types/index.js';
import { RUN_STATES } from '../../protocol/report.js';
import { choice, json, wholeNumber } from '../arguments.js';
import { connected, examples, type Globals } from '../command.js';
import { oneOrMany, withDags } from '../family/arguments.js';
import { gapsOfMany } from '../family/commands.js';
import { formatBackfills } from '../format/backfill.js';
import { formatAssets, formatDags, formatGaps, formatPools } from '../format/overview.js';
import { formatRuns } from '../format/run.js';
import { plain } from '../format/text.js';
import { note, printJson, report } from '../output.js';
import { showWarnings } from '../warnings.js';
import { formatStale } from '../format/corrections.js';

const RUNS_SHOWN = 40;

export function addOverviews(program: Command): void {
  withDags(program.command('dags'), { optional: true })
    .summary('list DAGs, with their last and next run')
    .description('Lists the deployed DAGs, with their last and next run.')
    .addHelpText('after', examples("dags 'ingest.*'", 'dags --owner finance'))
    .action(
      oneOrMany(
        (client, flags, dagId) => dags(client.family(dagId), flags),
        (family, _, flags) => dags(family, flags),
        { all: dags },
      ),
    );

  withDags(program.command('runs'), { optional: true })
    .summary('list runs')
    .description('Lists runs, oldest first.')
    .option('--date <DATE>', 'only this logical date; a bare day is the whole day')
    .option('--from <DATE>', 'the earliest logical date')
    .option('--to <DATE>', 'the last logical date')
    .addOption(choice('--state <STATE>', 'only runs in this state', RUN_STATES))
    .option('--limit <N>', `only the newest N (default: ${RUNS_SHOWN}, or all with --json)`, wholeNumber(1))
    .addHelpText('after', examples('runs orders --state failed', 'runs --date 2024-10-01'))
    .action(oneOrMany(runs, (family, _, flags) => runs(family, flags), { all: runs }));

  program
    .command('stale')
    .summary('list the runs that read something which has changed since')
    .description('Lists the stale runs: those that waited for something which has run again since, or is itself stale.')
    .argument('[DAG]', 'only this DAG')
    .action(connected(async (client, flags, dagId?: string) => report(flags, await client.stale(dagId), formatStale)));

  withDags(program.command('gaps'))
    .summary('list the finished intervals that have no success')
    .description("Lists each finished interval, from the DAG's start to its end, that has no successful run.")
    .option('--from <DATE>', 'the earliest logical date')
    .option('--to <DATE>', 'the last logical date')
    .addHelpText('after', examples('gaps orders', 'gaps orders --from 2024-10-01'))
    .action(oneOrMany(gaps, gapsOfMany));

  program
    .command('backfills')
    .summary('list backfills and their progress')
    .description('Lists backfills and their progress.')
    .argument('[DAG]', 'only this DAG')
    .action(connected(backfills));

  program
    .command('pools')
    .summary('list pools, with holders and waiters')
    .description("Lists the project's pools, with the tasks that hold their slots and those that wait.")
    .action(connected(async (client, flags) => report(flags, await client.pools(), formatPools)));

  program
    .command('assets')
    .summary('list assets, or announce one')
    .description("Lists the project's assets, with their producers, consumers and last update.")
    .action(connected(async (client, flags) => report(flags, await client.assets(), formatAssets)))
    .command('emit')
    .summary('announce that an asset has been produced')
    .description('Announces that an outside system has produced an asset, which starts the DAGs that wait for it.')
    .argument('<NAME>', "the asset's name")
    .option('--id <ID>', 'makes it safe to repeat: the same id counts once')
    .option('--data <JSON>', 'given to the runs that it starts', json)
    .addHelpText('after', examples('assets emit warehouse/orders --id load-2024-10-01'))
    .action(connected(emit));
}

async function dags(source: TempodagClient | Family, flags: Globals): Promise<void> {
  const all = await source.dags();
  report(flags, all, formatDags);
  showWarnings(all);
}

async function runs(client: TempodagClient | Family, flags: Globals & RunFilter, dagId?: string): Promise<void> {
  const { date, from, to, state } = flags;
  const filter = { dagId, date, from, to, state, limit: flags.limit };
  if (flags.json) {
    await printJson(client.streamRuns(filter));
  } else {
    const found = await client.runs({ ...filter, limit: flags.limit ?? RUNS_SHOWN + 1 });
    const shown = found.slice(-(flags.limit ?? RUNS_SHOWN));
    report(flags, shown, () => (shown.length > 0 ? formatRuns(shown) : 'No runs.'));
    if (found.length > shown.length) note(`These are the newest ${RUNS_SHOWN}. For more, use --limit or --json.`);
  }
  showWarnings(dagId !== undefined && 'dag' in client ? [await client.dag(dagId)] : await client.dags());
}

async function gaps(client: TempodagClient, flags: Globals & Partial<DateRange>, dagId: string): Promise<void> {
  const { from, to } = flags;
  const [found, dag] = await Promise.all([client.gaps(dagId, { from, to }), client.dag(dagId)]);
  if (dag.outOfBounds) note(dag.outOfBounds);
  const noneInRange = found.length === 0 && (from ?? to) !== undefined;
  report(flags, found, () => (noneInRange ? `${dagId} has no gaps in that range.` : formatGaps(found, dag)));
}

async function backfills(client: TempodagClient, flags: Globals, dagId?: string): Promise<void> {
  const [found, all] = await Promise.all([client.backfills(dagId), client.dags()]);
  report(flags, found, () => formatBackfills(found, new Map(all.map((dag) => [dag.dagId, dag]))));
}

async function emit(client: TempodagClient, flags: Globals & EmitOptions, name: string): Promise<void> {
  const event = await client.emitAsset(name, { id: flags.id, data: flags.data });
  report(flags, event, () => plain(`Announced ${event.asset} (event ${event.id}).`));
}
