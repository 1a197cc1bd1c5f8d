import type { Command } from 'commander';
import { choice, json, repeated, wholeNumber } from '../arguments.js';
import { connected, DAG_HELP, DATE_HELP, examples, TASK_HELP } from '../command.js';
import { oneOrMany, withDags } from '../family/arguments.js';
import { backfillMany, markMany, rerunMany } from '../family/commands.js';
import { approve, backfill, cancel, mark, rerun, trigger } from '../operations.js';

const WAIT_HELP = 'wait for the end, and exit 1 unless it is a success';

const withDates = (command: Command): Command =>
  withDags(command, { dated: true })
    .option('--from <DATE>', 'instead of DATE, the first of a range')
    .option('--to <DATE>', 'the last of that range');

export function addOperations(program: Command): void {
  program
    .command('trigger')
    .summary('run one date now')
    .description('Runs one date now, whole, even if it has run before.')
    .argument('<DAG>', DAG_HELP)
    .option('--date <DATE>', `${DATE_HELP} (the default)`)
    .option('--params <JSON>', "the run's params", json)
    .option('--id <ID>', 'the same id again starts nothing, and gives the same run')
    .option('--wait', WAIT_HELP)
    .addHelpText(
      'after',
      examples('trigger orders --wait', `trigger orders --date 2024-10-01 --params '{"full": true}'`),
    )
    .action(connected(trigger));

  withDags(program.command('backfill'))
    .summary('run a range of dates')
    .description(
      'Runs a range of dates, both ends included. It lives on the server, so closing the terminal does not stop it.',
    )
    .requiredOption('--from <DATE>', 'the first logical date')
    .requiredOption('--to <DATE>', 'the last logical date, or latest')
    .addOption(
      choice('--reprocess <WHICH>', 'which existing runs to run again', ['none', 'failed', 'all']).default('none'),
    )
    .option('--max-active <N>', "the most runs at once, within the DAG's own limit", wholeNumber(1))
    .option('--intervals-per-run <N>', "lowers the DAG's intervalsPerRun", wholeNumber(1))
    .option('--reverse', 'newest first')
    .option('--params <JSON>', "each run's params (default: those that its date had)", json)
    .option('--dry-run', 'only show what would run, and what would be repaired in other DAGs')
    .option('--wait', WAIT_HELP)
    .addHelpText('after', examples('backfill orders --from 2024-10-01 --to 2024-10-31 --wait'))
    .action(oneOrMany(backfill, backfillMany));

  withDates(program.command('rerun'))
    .summary('run tasks again, keeping the other results')
    .description(
      'Runs tasks and their descendants again, on the latest deploy, keeping the params and the other results.',
    )
    .option('--task <ID>', `${TASK_HELP}; repeat it for more (default: all)`, repeated)
    .option('--failed', 'the tasks that failed')
    .option('--stale', 'repair the stale runs, flagged ones too; it needs no dates')
    .option('--only', 'leave what read them stale, here and in other DAGs')
    .option('--upstream', 'their ancestors too')
    .option('--max-active <N>', 'over several dates, the most runs at once', wholeNumber(1))
    .option('--dry-run', 'only show what would run, and what would be repaired in other DAGs')
    .option('--wait', WAIT_HELP)
    .addHelpText(
      'after',
      examples(
        'rerun orders 2024-10-01 --failed --wait',
        'rerun orders --from 2024-10-01 --to 2024-10-07 --task load',
        'rerun close --stale',
      ),
    )
    .action(oneOrMany(rerun, rerunMany, { dated: true }));

  withDates(program.command('mark'))
    .summary('give runs or tasks a state by hand')
    .description('Gives runs or tasks a state by hand, and records who did so and when.')
    .option('--task <ID>', `${TASK_HELP}; repeat it for more (default: the whole run)`, repeated)
    .addOption(choice('--as <STATE>', 'the state to give', ['success', 'failed']).makeOptionMandatory())
    .option('--output <JSON>', 'the output of that task, for those that read it', json)
    .addHelpText(
      'after',
      examples(
        'mark orders latest --task check --as success',
        `mark orders latest --task count --as success --output '{"rows": 0}'`,
        'mark orders --from 2020-01-01 --to 2023-12-31 --as success',
      ),
    )
    .action(oneOrMany(mark, markMany, { dated: true }));

  program
    .command('approve')
    .summary('approve or reject an approval task')
    .description('Approves or rejects an approval task, and records who did so and when.')
    .argument('<DAG>', DAG_HELP)
    .argument('<DATE>', DATE_HELP)
    .argument('<TASK>', TASK_HELP)
    .option('--reject', 'fail the task instead')
    .option('--attempt <N>', 'the attempt that you looked at; refuse if it has been asked again since', wholeNumber(1))
    .addHelpText(
      'after',
      examples('approve orders latest sign_off', `approve orders latest sign_off --attempt 2 --note 'totals match'`),
    )
    .action(connected(approve));

  program
    .command('cancel')
    .summary('cancel a run or a backfill')
    .description('Cancels a run or a backfill. Teardown tasks still run.')
    .argument('<DAG>', DAG_HELP)
    .argument('[DATE]', DATE_HELP)
    .option('--backfill <ID>', 'instead of DATE, a backfill as `tempodag backfills` lists it')
    .addHelpText('after', examples('cancel orders 2024-10-01'))
    .action(connected(cancel));
}
