import type { Command } from 'commander';
import type { LogOptions, TempodagClient } from '../../client/types/index.js';
import { wholeNumber } from '../arguments.js';
import { connected, DAG_HELP, DATE_HELP, examples, type Globals, TASK_HELP } from '../command.js';
import { failureHint, formatRun } from '../format/run.js';
import { plainLines } from '../format/text.js';
import { note, report, stdoutClosed, write } from '../output.js';

const RERUN_HELP = 'an earlier pass of the run, counted from 0 (default: the latest)';

export function addInspection(program: Command): void {
  program
    .command('status')
    .summary('show one run and its tasks')
    .description('Shows one run and its tasks. It exits 0 whatever the state of the run.')
    .argument('<DAG>', DAG_HELP)
    .argument('<DATE>', DATE_HELP)
    .option('--rerun <N>', RERUN_HELP, wholeNumber(0))
    .addHelpText('after', examples('status orders latest', 'status orders 2024-10-01 --json'))
    .action(connected(status));

  program
    .command('why')
    .summary('say what a run or task is waiting on, or why it did not run')
    .description('Says what a run or a task is waiting on, or why it did not run.')
    .argument('<DAG>', DAG_HELP)
    .argument('<DATE>', DATE_HELP)
    .argument('[TASK]', TASK_HELP)
    .addHelpText('after', examples('why orders 2024-10-01', 'why orders latest load'))
    .action(connected(why));

  program
    .command('logs')
    .summary('show what a task printed')
    .description('Shows what a task printed.')
    .argument('<DAG>', DAG_HELP)
    .argument('<DATE>', DATE_HELP)
    .argument('<TASK>', TASK_HELP)
    .option('--attempt <N>', 'an earlier attempt, counted from 1 (default: the latest)', wholeNumber(1))
    .option('--rerun <N>', RERUN_HELP, wholeNumber(0))
    .option('-f, --follow', 'keep printing until the task has ended')
    .addHelpText(
      'after',
      examples('logs orders latest load --follow', `logs orders 2024-10-01 'match[acme]' --attempt 1`),
    )
    .action(connected(logs));
}

async function status(client: TempodagClient, flags: Globals & { rerun?: number }, dagId: string, date: string) {
  report(flags, await client.status(dagId, date, { rerun: flags.rerun }), (run) => formatRun(run) + failureHint(run));
}

async function why(client: TempodagClient, flags: Globals, dagId: string, date: string, task?: string) {
  report(flags, await client.why(dagId, date, task), ({ message }) => plainLines(message));
}

async function logs(client: TempodagClient, flags: Globals & LogOptions, dagId: string, date: string, task: string) {
  const { attempt, rerun, follow, json } = flags;
  let text = '';
  for await (const piece of client.logs(dagId, date, task, { attempt, rerun, follow, signal: stdoutClosed })) {
    text += piece;
    // A file or pipe gets the log exactly as it was written.
    if (!json) write(process.stdout.isTTY ? plainLines(piece) : piece);
    if (stdoutClosed.aborted) return;
  }
  report(flags, { dagId, task, text }, () => '');
  if (text === '' && !json) note(`The log of ${task} is empty.`);
}
