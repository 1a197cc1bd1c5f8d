#!/usr/bin/env node
import { CommanderError } from 'commander';
import { TempodagError } from '../errors.js';
import { joinDates } from './arguments.js';
import { EXIT } from './exit.js';
import { complain, flush } from './output.js';
import { createProgram } from './program.js';

try {
  await createProgram().parseAsync(joinDates(process.argv.slice(2)), { from: 'user' });
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : EXIT.bad_input;
  } else if (error instanceof TempodagError) {
    complain(error.message);
    process.exitCode = EXIT[error.code];
  } else {
    console.error(error);
    process.exitCode = EXIT.failed;
  }
}
await flush();
// A DAG file may have opened a connection or a timer as it loaded, which would keep us alive.
process.exit();
