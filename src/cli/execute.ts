import { CommanderError } from 'commander';
import { TempodagError } from '../base/errors.js';
import { joinDates } from './arguments.js';
import { EXIT } from './exit.js';
import { complain } from './output.js';
import { createProgram } from './program.js';

/** Carries out a command line. If that throws, it shows why and gives the exit status. */
export async function execute(words: string[]): Promise<number | undefined> {
  try {
    await createProgram().parseAsync(joinDates(words), { from: 'user' });
    return undefined;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT.bad_input;
    if (error instanceof TempodagError) complain(error.message);
    else console.error(error);
    return error instanceof TempodagError ? EXIT[error.code] : EXIT.failed;
  }
}
