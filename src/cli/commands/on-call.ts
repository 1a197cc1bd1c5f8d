import type { Command } from 'commander';
import type { AttentionFilter, StatsFilter, TempodagClient } from '../../client/types/index.js';
import { filled, wholeNumber } from '../arguments.js';
import { connected, DAG_HELP, examples, type Globals } from '../command.js';
import { formatAttention } from '../format/attention.js';
import { formatStats } from '../format/stats.js';
import { report } from '../output.js';

const RUNS_SHOWN = 20;

export function addOnCall(program: Command): void {
  program
    .command('attention')
    .summary('list what needs a person now')
    .description(
      'Lists what needs a person now, the most urgent first, each with its cause and the command that ends it.',
    )
    .argument('[DAG]', 'only what is wrong with this DAG, or holds it up')
    .option('--owner <NAME>', "the same for this owner's DAGs", filled)
    .addHelpText('after', examples('attention', 'attention --owner finance'))
    .action(connected(attention));

  program
    .command('stats')
    .summary("show a DAG's durations and metrics over dates")
    .description('Shows how long each run and each of its tasks took, and the metrics that they gave, oldest first.')
    .argument('<DAG>', DAG_HELP)
    .option('--from <DATE>', 'the earliest logical date')
    .option('--to <DATE>', 'the last logical date')
    .option('--limit <N>', `only the newest N (default: ${RUNS_SHOWN}, or all with a range or --json)`, wholeNumber(1))
    .addHelpText('after', examples('stats orders', 'stats orders --from 2024-10-01 --json'))
    .action(connected(stats));
}

async function attention(client: TempodagClient, flags: Globals & AttentionFilter, dagId?: string): Promise<void> {
  report(flags, await client.attention({ dagId, owner: flags.owner }), formatAttention);
}

async function stats(client: TempodagClient, flags: Globals & StatsFilter, dagId: string): Promise<void> {
  const { from, to, limit = (flags.json ?? from ?? to) ? undefined : RUNS_SHOWN } = flags;
  const [runs, dag] = await Promise.all([client.stats(dagId, { from, to, limit }), client.dag(dagId)]);
  report(flags, runs, () => formatStats(runs, dag));
}
