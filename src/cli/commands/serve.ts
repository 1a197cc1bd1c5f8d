import { type Command, Option } from 'commander';
import type { DeployOptions } from '../../client/types/index.js';
import { filled, port, repeated, wholeNumber } from '../arguments.js';
import { DEFAULT_PATH, examples, type Globals, local, PATH_HELP, withClient } from '../command.js';
import { failOn } from '../definitions.js';
import { formatDeploy } from '../format/deploy.js';
import { report, warn } from '../output.js';
import { optionsAt } from '../project-options.js';
import { dev } from '../serve/dev.js';
import { ui } from '../serve/ui.js';
import { worker } from '../serve/worker.js';
import { showWarnings } from '../warnings.js';
import { formatFault } from '../../define/compile/fault.js';

export function addServices(program: Command): void {
  program
    .command('dev')
    .summary('server, worker, schedules and UI in one, reloading on edits')
    .description('Starts a server, a worker and the UI, deploys the DAGs, and deploys again after each edit.')
    .argument('[PATH]', PATH_HELP, DEFAULT_PATH)
    .option('--port <PORT>', "the server's port", wholeNumber(0, 64_535), 7233)
    .option('--ui-port <PORT>', "the port of tempodag's UI", port, 8080)
    .option('--data <DIR>', "where the server keeps its data (default: the project's .tempodag)", filled)
    .option('--with-temporal-ui', "also serve Temporal's own UI, on --port plus 1000; it is open to other sites")
    .addHelpText('after', examples('dev', 'dev dags/orders.ts --port 7300 --ui-port 8300'))
    .action(local(dev));

  program
    .command('deploy')
    .summary('create or update DAGs on a server')
    .description('Creates or updates each DAG and its Schedule. A file with faults does not stop the others.')
    .argument('[PATH]', PATH_HELP, DEFAULT_PATH)
    .option('--dry-run', 'only show what would change, and what that means for runs')
    .option('--build <ID>', 'pin new runs to the workers of this build (default: TEMPODAG_BUILD)', filled)
    .option('--paused', 'start the DAGs that this creates paused, so that their past can be marked first')
    .option('--prune', "also retire this project's DAGs that are not in PATH; nothing is erased")
    .addHelpText('after', examples('deploy --dry-run', 'deploy dags --prune --address temporal:7233'))
    .action(local(deploy));

  program
    .command('worker')
    .summary("run the project's tasks")
    .description("Runs the project's tasks and schedules. On SIGTERM or Ctrl-C it lets running tasks finish first.")
    .argument('[PATH]', PATH_HELP, DEFAULT_PATH)
    .option('--queue <NAME>', 'take the tasks of this queue; repeat it for more (default: default)', repeated)
    .option('--build <ID>', 'also take the tasks of runs pinned to this build (default: TEMPODAG_BUILD)', filled)
    .option('--concurrency <N>', 'the most tasks at once', wholeNumber(1))
    .option('--drain <DURATION>', 'how long running tasks get to finish after SIGTERM (default: 20s)', filled)
    .option('--metrics-port <PORT>', 'serve Prometheus metrics on this port', wholeNumber(1, 65_535))
    .addHelpText('after', examples('worker', 'worker --queue gpu --concurrency 2 --drain 6h'))
    .action(local(worker));

  program
    .command('ui')
    .summary('serve the web UI')
    .description('Serves the web UI and its HTTP API.')
    .option('--port <PORT>', 'the port to listen on', port, 8080)
    .option('--host <HOST>', 'the address to listen on; any but loopback needs a token', '127.0.0.1')
    .addOption(new Option('--token <TOKEN>', 'what a visitor must give').env('TEMPODAG_UI_TOKEN'))
    .option('--user-header <NAME>', 'take the user from this header of a sign-in proxy, and refuse others', filled)
    .option('--read-only', 'refuse every action')
    .addOption(new Option('--temporal-ui <URL>', "link runs to Temporal's UI here").env('TEMPODAG_TEMPORAL_UI_URL'))
    .addHelpText('after', examples('ui', 'ui --host 0.0.0.0 --token "$(cat ui-token)" --read-only'))
    .action(local(ui));
}

function deploy(flags: Globals & DeployOptions, path: string): Promise<void> {
  return withClient(optionsAt(path, flags), async (client) => {
    const { dryRun, prune, paused, build } = flags;
    const deployed = await client.deploy(path, { dryRun, prune, paused, build });
    failOn(deployed.faults);
    for (const warning of deployed.warnings) warn(formatFault(warning));
    report(flags, deployed, formatDeploy);
    if (deployed.faults.length > 0 && flags.prune) warn('Nothing is pruned while there are faults.');
    showWarnings((await client.dags()).filter((dag) => dag.project === client.project));
  });
}
