import type { Command } from 'commander';
import { ACTIONS } from '../protocol/history.js';
import { filled } from './arguments.js';

/** Gives `--note` and `--by` to each command that the history records. `withClient` passes them on. */
export function addAuthorOptions(program: Command): void {
  for (const action of ACTIONS) {
    action
      .split(' ')
      .reduce((parent, word) => parent.commands.find((command) => command.name() === word)!, program)
      .option('--note <TEXT>', 'why, for the history')
      .option('--by <NAME>', "who, for the history (default: TEMPODAG_USER, or the system's user)", filled);
  }
}
