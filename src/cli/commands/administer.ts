import type { Command } from 'commander';
import type { TempodagClient } from '../../client/types/index.js';
import { TempodagError } from '../../base/errors.js';
import { askYesNo, canAsk } from '../confirm.js';
import { connected, DAG_HELP, examples, type Globals } from '../command.js';
import { oneOrMany, withDags } from '../family/arguments.js';
import { pauseMany, resumeMany } from '../family/commands.js';
import { count } from '../format/text.js';
import { report } from '../output.js';

export function addAdministration(program: Command): void {
  withDags(program.command('pause'))
    .summary("stop a DAG's scheduled and asset runs")
    .description('Stops a DAG from starting scheduled and asset runs. Open runs, triggers and backfills go on.')
    .action(oneOrMany(pause, pauseMany));

  withDags(program.command('resume'))
    .summary('let a paused DAG start runs again')
    .description('Lets a paused DAG start runs again. Its catchup setting decides which missed intervals run.')
    .action(oneOrMany(resume, resumeMany));

  program
    .command('delete')
    .summary('remove a DAG, with its record of runs and its logs')
    .description('Removes a DAG with its Schedule, record of runs and logs, and cancels its open runs. It asks first.')
    .argument('<DAG>', DAG_HELP)
    .option('-y, --yes', 'do not ask')
    .action(connected(remove));

  program
    .command('store')
    .summary('look after stored logs and outputs')
    .description('Looks after the store, which holds logs and large outputs.')
    .command('prune')
    .summary('remove old logs and outputs')
    .description('Removes old logs and outputs, sparing those of runs that Temporal still has.')
    .requiredOption('--older-than <DURATION>', 'such as 90d')
    .option('--dry-run', 'only show how much would go')
    .addHelpText('after', examples('store prune --older-than 90d --dry-run'))
    .action(connected(prune));
}

async function pause(client: TempodagClient, flags: Globals, dagId: string): Promise<void> {
  await client.pause(dagId);
  report(flags, { dagId, action: 'paused' }, () => `Paused ${dagId}.`);
}

async function resume(client: TempodagClient, flags: Globals, dagId: string): Promise<void> {
  await client.resume(dagId);
  report(flags, { dagId, action: 'resumed' }, () => `Resumed ${dagId}.`);
}

async function remove(client: TempodagClient, flags: Globals & { yes?: boolean }, dagId: string): Promise<void> {
  if (!flags.yes) {
    const { activeRuns } = await client.dag(dagId);
    if (!canAsk()) {
      throw new TempodagError(
        'bad_input',
        `Deleting ${dagId} cannot be undone, and there is no terminal to ask on. Add --yes.`,
      );
    }
    const open = activeRuns > 0 ? `, and cancel ${count(activeRuns, 'open run')}` : '';
    if (!(await askYesNo(`Delete ${dagId} with its record of runs and its logs${open}?`))) {
      return report(flags, { dagId, action: 'kept' }, () => `Kept ${dagId}.`);
    }
  }
  await client.delete(dagId);
  report(flags, { dagId, action: 'deleted' }, () => `Deleted ${dagId}.`);
}

async function prune(client: TempodagClient, flags: Globals & { olderThan: string; dryRun?: boolean }): Promise<void> {
  const result = await client.pruneStore({ olderThan: flags.olderThan, dryRun: flags.dryRun });
  report(flags, result, ({ dryRun, removed, bytes, spared, folder, unowned }) => {
    const kept = spared > 0 ? ` Spared ${count(spared, 'file')} of runs that Temporal still has.` : '';
    const amount = `${count(removed, 'file')} (${(bytes / 1e6).toFixed(1)} MB)`;
    const left =
      `\nLeft ${count(unowned, 'file')} in the store's v1, where version 0.1 kept those of every namespace. ` +
      'If only this namespace used it, move v1 into the folder above.';
    return `${dryRun ? 'Would remove' : 'Removed'} ${amount} from ${folder}.${kept}${unowned > 0 ? left : ''}`;
  });
}
