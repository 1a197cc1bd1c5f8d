import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { parseJson, type Json } from '../base/json.js';
import { LIMITS } from '../base/limits.js';
import type { Context } from '../define/spec/context.js';
import type { Task } from '../define/spec/handles.js';
import type { Execution } from './execution.js';
import { MaskedStream } from './mask.js';
import { tooLarge } from './output.js';
import { runProgram } from './program.js';
import { Rejection } from './rejection.js';
import type { Secrets } from './secrets.js';
import { variablesOf } from './variables.js';

const STDERR_TAIL_LENGTH = 2000;
const STDERR_TAIL_LINES = 10;
/** Otherwise only the last command of the last line could fail the task. */
const BASH = ['bash', '-eo', 'pipefail', '-c'];
/** How a shell reports a program that SIGPIPE ended. */
const BROKEN_PIPE = 141;
const BROKEN_PIPE_HINT =
  '. A program was still writing to a pipe when its reader stopped, as `head` and `grep -q` do. ' +
  'Use a reader that takes all of its input, such as `sed -n 1p`, or write to a file first';

const refuse = (message: string) => new Rejection(message, { name: 'ShellError' });

/** Keeps the last line of a stream that is not blank. */
class LastLine {
  private complete = '';
  private partial = '';

  write(text: string): void {
    const [first, ...rest] = text.split('\n');
    if (this.partial.length <= LIMITS.outputBytes) this.partial += first;
    for (const line of rest) {
      if (/\S/.test(this.partial)) this.complete = this.partial;
      this.partial = line;
    }
  }

  get text(): string {
    return (/\S/.test(this.partial) ? this.partial : this.complete).replace(/\r$/, '');
  }
}

async function commandOf({ options: { command } }: Task, context: Context): Promise<string | readonly string[]> {
  if (typeof command !== 'function') return command!;
  const argv: unknown = await command(context);
  // Text from a function may hold upstream values, which a shell would run.
  if (!Array.isArray(argv) || argv.length === 0) {
    throw refuse('The command function must return an array: the program, then each of its arguments.');
  }
  const bad = argv.findIndex((part) => typeof part !== 'string' && typeof part !== 'number');
  if (bad >= 0) throw refuse(`Element ${bad} of the command is of type ${typeof argv[bad]}, where a string is needed.`);
  return argv.map(String);
}

function parseOutput(line: string, secrets: Secrets): unknown {
  try {
    return parseJson(line);
  } catch (error) {
    if (error instanceof RangeError) throw refuse(error.message);
    const shown = JSON.stringify(secrets.mask().apply(line).slice(0, 200));
    throw refuse(`The task has an output schema, so the last line that it prints must be JSON. It was ${shown}.`);
  }
}

/** Runs a `shell` task, and gives what its output schema is to check. */
export async function runShell(task: Task, context: Context, execution: Execution): Promise<unknown> {
  const { secrets } = execution;
  const { output } = task.options;
  const cwd = resolve(execution.host.initial?.folder ?? '', task.options.cwd ?? '');
  const command = await commandOf(task, context);
  const name = typeof command === 'string' ? 'The command' : `"${command[0]}"`;
  const variables = await variablesOf(task, context, execution);
  if (!existsSync(cwd)) throw refuse(`${name} cannot start, because its cwd ${cwd} does not exist.`);

  const lastLine = new LastLine();
  let tail = '';
  const stderr = new MaskedStream(secrets.mask, (text) => (tail = (tail + text).slice(-STDERR_TAIL_LENGTH)));
  execution.runsProgram = true;
  const { code, signal } = await runProgram({
    command: typeof command === 'string' ? [...BASH, command] : command,
    env: variables,
    cwd,
    signal: execution.signal,
    onFailure: (cleanUp) => execution.onFailure(cleanUp),
    onOutput(text, stream) {
      execution.write(text, stream);
      (stream === 'stdout' ? lastLine : stderr).write(text);
    },
  }).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ENOENT') throw refuse(`${name} cannot start: ${error.message}.`);
    if (typeof command === 'string') {
      throw refuse(
        `${name} cannot start: a string runs with bash, which is not on its PATH on this worker. ` +
          "Install bash, or give an array, as in ['sh', '-ec', '...'].",
      );
    }
    if (command[0]!.includes('/') && existsSync(resolve(cwd, command[0]!))) {
      throw refuse(
        `${name} cannot start: the interpreter on its #! line is missing. If it has CRLF line ends, save it with LF.`,
      );
    }
    const fix = /\s/.test(command[0]!) ? 'Make each argument an element of its own' : 'Install it, or give its path';
    throw refuse(`${name} cannot start: this worker has no such program. ${fix}.`);
  });

  if (code !== 0) {
    stderr.flush();
    const lines = tail.trim().split(/\r?\n/).slice(-STDERR_TAIL_LINES).join('\n');
    const ending = signal
      ? `was ended by ${signal}`
      : `exited with status ${code}${code === BROKEN_PIPE ? BROKEN_PIPE_HINT : ''}`;
    const details: Json = signal ? { signal } : { exitCode: code };
    throw new Rejection(`${name} ${ending}${lines ? `: ${lines}` : '.'}`, { name: 'ShellError', details });
  }
  const line = lastLine.text;
  if (line.length > LIMITS.outputBytes) throw tooLarge();
  return output ? parseOutput(line, secrets) : line;
}
