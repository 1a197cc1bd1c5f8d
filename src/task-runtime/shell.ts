import { isUtf8 } from 'node:buffer';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { type Json, parseJson } from '../base/json.js';
import { LIMITS } from '../base/limits.js';
import type { Context } from '../define/spec/context.js';
import type { Task } from '../define/spec/handles.js';
import { skip } from '../define/spec/outcomes.js';
import type { Execution } from './execution.js';
import { namesKey } from './key-use.js';
import { tooLarge } from './output.js';
import { withProgramFiles } from './program-files.js';
import { describeExit, type Exit, runProgram } from './program.js';
import { FinalRejection, Rejection } from './rejection.js';
import type { Secrets } from './secrets.js';
import { variablesOf } from './variables.js';

/** Otherwise only the last command of the last line could fail the task. */
const BASH = ['bash', '-eo', 'pipefail', '-c'];
/** The same inside `$(...)`. Bash before 4.4, as on macOS, lacks the option. On the first line, it moves no line number. */
const PRELUDE = 'shopt -s inherit_errexit 2>/dev/null || true; ';

type Command = string | readonly string[];

const refuse = (message: string) => new Rejection(message, { name: 'ShellError' });

async function commandOf({ options: { command } }: Task, context: Context): Promise<Command> {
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

function whyNotStarted({ code, message }: NodeJS.ErrnoException, command: Command, cwd: string): string {
  if (code === 'E2BIG') {
    return 'its arguments or variables are too large. Have it read its inputs from the JSON file that TEMPODAG_CONTEXT names.';
  }
  if (code !== 'ENOENT') return `${message}.`;
  if (typeof command === 'string') {
    return "a string runs with bash, which is not on its PATH on this worker. Install bash, or give an array, as in ['sh', '-ec', '...'].";
  }
  if (command[0]!.includes('/') && existsSync(resolve(cwd, command[0]!))) {
    return 'the interpreter on its #! line is missing. If it has CRLF line ends, save it with LF.';
  }
  const fix = /\s/.test(command[0]!) ? 'Make each argument an element of its own' : 'Install it, or give its path';
  return `this worker has no such program. ${fix}.`;
}

function checkExit({ options: { exitCodes } }: Task, name: string, exit: Exit): void {
  const { code, signal } = exit;
  const meaning = code === null ? undefined : (exitCodes?.[code] ?? (code === 0 ? 'success' : undefined));
  if (meaning === 'success') return;
  const message = `${name} ${describeExit(exit)}`;
  if (meaning === 'skip') skip(message);
  const details: Json = signal ? { signal } : { exitCode: code };
  throw new (meaning === 'fail' ? FinalRejection : Rejection)(message, { name: 'ShellError', details });
}

function decode(bytes: Buffer, what: string): string {
  if (isUtf8(bytes)) return bytes.toString();
  throw refuse(`${what} is not UTF-8, so it cannot be the task's output. Have the program write UTF-8, or use iconv.`);
}

/** `demand` is a sentence that says why it must be JSON. */
function parseOutput(text: string, demand: string, secrets: Secrets): Json {
  try {
    return parseJson(text);
  } catch (error) {
    if (error instanceof RangeError) throw refuse(error.message);
    throw refuse(`${demand} It was ${JSON.stringify(secrets.mask().apply(text).slice(0, 200))}.`);
  }
}

function outputOf(
  { options: { output } }: Task,
  file: Buffer | undefined,
  line: Exit['lastLine'],
  secrets: Secrets,
): Json {
  if (file) {
    const what = 'What the program wrote to TEMPODAG_OUTPUT';
    const value = parseOutput(decode(file, what), `${what} must be JSON.`, secrets);
    if (output || typeof value === 'string') return value;
    throw refuse(`${what} is not a string. Give the task an \`output\` schema, or write a JSON string.`);
  }
  if (!line) {
    const fix = "Send that process's output elsewhere, or write the output to TEMPODAG_OUTPUT.";
    throw refuse(`Something that the program started went on printing after it, so its last line is unknown. ${fix}`);
  }
  if (line.length > LIMITS.outputBytes) throw tooLarge();
  const text = decode(line, 'The last line that the program printed');
  const demand = 'The task has an output schema, so the last line that it prints must be JSON.';
  return output ? parseOutput(text, demand, secrets) : text;
}

/** Runs a `shell` task, and gives what its output schema is to check. */
export async function runShell(task: Task, context: Context, execution: Execution): Promise<unknown> {
  const cwd = resolve(execution.host.initial?.folder ?? '', task.options.cwd ?? '');
  const command = await commandOf(task, context);
  if (await namesKey(command, cwd)) void context.idempotencyKey;
  const name = typeof command === 'string' ? 'The command' : `"${command[0]}"`;
  const variables = await variablesOf(task, context, execution);
  if (!existsSync(cwd)) throw refuse(`${name} cannot start, because its cwd ${cwd} does not exist.`);

  return withProgramFiles(task, context, execution, async (files) => {
    const exit = await runProgram(execution, {
      command: typeof command === 'string' ? [...BASH, PRELUDE + command] : command,
      env: { ...variables, ...files.variables },
      cwd,
    }).catch((error: NodeJS.ErrnoException) => {
      throw refuse(`${name} cannot start: ${whyNotStarted(error, command, cwd)}`);
    });
    checkExit(task, name, exit);
    return outputOf(task, await files.readOutput(), exit.lastLine, execution.secrets);
  });
}
