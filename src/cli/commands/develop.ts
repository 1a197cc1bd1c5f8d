import type { Command } from 'commander';
import { LIMITS } from '../../base/limits.js';
import { choice, json, namedJson, wholeNumber } from '../arguments.js';
import { DATE_HELP, DEFAULT_PATH, examples, local, PATH_HELP } from '../command.js';
import { check, graph, intervals } from '../describe.js';
import { init } from '../init.js';
import { run } from '../run/run.js';

export function addDevelopment(program: Command): void {
  program
    .command('init')
    .summary('make a starter project')
    .description('Makes a starter project: one DAG, its test and a tsconfig.json. It overwrites nothing.')
    .argument('[DIR]', 'the folder, which may already hold a project', '.')
    .addHelpText('after', examples('init pipelines'))
    .action(local(init));

  program
    .command('check')
    .summary('compile DAGs and report every fault')
    .description('Compiles the DAGs and reports every fault. It needs no server.')
    .argument('[PATH]', PATH_HELP, DEFAULT_PATH)
    .addHelpText('after', examples('check dags/orders.ts'))
    .action(local(check));

  program
    .command('graph')
    .summary("draw a DAG's tasks, or how DAGs depend on each other")
    .description("Draws a DAG's tasks. Given several DAGs, it draws how they depend on each other.")
    .argument('[PATH]', PATH_HELP, DEFAULT_PATH)
    .option('--dag <ID>', 'draw the tasks of this DAG')
    .addOption(choice('--format <FORMAT>', 'how to draw it', ['text', 'mermaid', 'dot']).default('text'))
    .addHelpText('after', examples('graph dags --dag orders', 'graph dags --format dot | dot -Tsvg > dags.svg'))
    .action(local(graph));

  program
    .command('intervals')
    .summary('list the intervals that a schedule gives')
    .description('Lists the intervals that each schedule gives, never before its start. It needs no server.')
    .argument('[PATH]', PATH_HELP, DEFAULT_PATH)
    .option('--dag <ID>', 'only this DAG')
    .option('--from <DATE>', 'the earliest logical date (default: now)')
    .option('--count <N>', 'how many', wholeNumber(1, LIMITS.intervalsPerRequest), 5)
    .addHelpText('after', examples('intervals dags/orders.ts --from 2024-03-09 --count 3'))
    .action(local(intervals));

  program
    .command('run')
    .summary('run a DAG once, on a throwaway server')
    .description('Runs a DAG once, to its end, on a throwaway server. Ctrl-C cancels it, and its teardown tasks run.')
    .argument('[PATH]', PATH_HELP, DEFAULT_PATH)
    .option('--dag <ID>', 'which DAG, if there are several')
    .option('--date <DATE>', DATE_HELP, 'latest')
    .option('--params <JSON>', "the run's params", json)
    .option('--task <ID>', 'run just this task')
    .option('--input <NAME=JSON>', 'an input of that task; repeat it for each', namedJson)
    .option('--approve', 'approve every approval task without asking')
    .addHelpText(
      'after',
      examples('run dags/orders.ts --date 2024-10-01', `run dags/orders.ts --task load --input total='{"orders": 2}'`),
    )
    .action(local(run));
}
