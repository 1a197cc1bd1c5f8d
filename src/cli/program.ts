import { readFileSync } from 'node:fs';
import { Command } from 'commander';
import { packagePath } from '../base/package-path.js';
import { filled } from './arguments.js';
import { addAuthorOptions } from './authorship.js';
import { examples, type Globals } from './command.js';
import { addAdministration } from './commands/administer.js';
import { addDevelopment } from './commands/develop.js';
import { addDeploys } from './commands/deploys.js';
import { addHistory } from './commands/history.js';
import { addInspection } from './commands/inspect.js';
import { addOnCall } from './commands/on-call.js';
import { addOperations } from './commands/operate.js';
import { addOverviews } from './commands/overview.js';
import { addServices } from './commands/serve.js';
import { complain, reserveStdout } from './output.js';

export function createProgram(): Command {
  const { version, description } = JSON.parse(readFileSync(packagePath('package.json'), 'utf8')) as {
    version: string;
    description: string;
  };
  const program = new Command('tempodag')
    .description(`${description}.`)
    .exitOverride()
    .configureHelp({ showGlobalOptions: true, subcommandTerm: (command) => command.name() })
    .configureOutput({ outputError: (text) => complain(asSentences(text)) })
    .helpOption('-h, --help', 'show this help')
    .option('--json', 'print only JSON on stdout')
    .option('--address <HOST:PORT>', 'the Temporal server (default: TEMPORAL_ADDRESS, or localhost:7233)', filled)
    .option('--namespace <NAME>', 'its namespace (default: TEMPORAL_NAMESPACE, or default)', filled)
    .option('--profile <NAME>', "a profile of Temporal's CLI (default: TEMPORAL_PROFILE)", filled)
    .option('--project <NAME>', "the project (default: the nearest package.json's name)", filled)
    .option(
      '--store <LOCATION>',
      'a folder or s3:// URL for logs (default: TEMPODAG_STORE, or .tempodag/store)',
      filled,
    )
    .version(version, '-v, --version', 'print the version')
    .addHelpText('after', examples('init', 'run dags/orders.ts', 'dev', 'backfill --help'))
    .addHelpText('after', '\nExit status: 0 good, 1 a run failed, 2 bad input, 3 no server or no worker.')
    .hook('preAction', () => {
      if (program.opts<Globals>().json) reserveStdout();
    });

  addDevelopment(program.commandsGroup('Write DAGs:'));
  addServices(program.commandsGroup('Serve them:'));
  addOverviews(program.commandsGroup('See what exists:'));
  addOnCall(program);
  addHistory(program);
  addDeploys(program);
  addInspection(program.commandsGroup('Look into a run:'));
  addOperations(program.commandsGroup('Start and change runs:'));
  addAdministration(program.commandsGroup('Administer:'));
  addAuthorOptions(program);
  program.helpCommand('help [COMMAND]', "show a command's help");
  pointToHelp(program, 'tempodag');
  return program;
}

/** Commander's messages, in the form that ours have. */
function asSentences(text: string): string {
  const [, cause = '', hint] = /^(?:error: )?(.*?)\.?(?:\n\((Did you mean .*)\))?\s*$/s.exec(text) ?? [];
  return `${cause.charAt(0).toUpperCase()}${cause.slice(1)}.${hint ? ` ${hint}` : ''}`;
}

function pointToHelp(command: Command, path: string): void {
  command.showHelpAfterError(`See \`${path} --help\`.`);
  for (const child of command.commands) pointToHelp(child, `${path} ${child.name()}`);
}
