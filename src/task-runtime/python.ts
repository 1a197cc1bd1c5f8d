// The worker's side of python/runner.py.
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseJson, type Json } from '../base/json.js';
import { packagePath } from '../base/package-path.js';
import type { Context } from '../define/spec/context.js';
import type { Task } from '../define/spec/handles.js';
import { retryAfter, skip } from '../define/spec/outcomes.js';
import { splitCall } from '../define/spec/python-call.js';
import type { Execution } from './execution.js';
import { secretInputsOf, withProgramFiles } from './program-files.js';
import { describeExit, runProgram } from './program.js';
import { FinalRejection, Rejection } from './rejection.js';
import { variablesOf } from './variables.js';

/** Together they fit in an error's message. A traceback ends with the lines that matter most. */
const SHOWN = { message: 1000, traceback: 2800 };
const PROJECT_INTERPRETERS = ['.venv/bin/python', '.venv/Scripts/python.exe'];

type Ending =
  | { type: 'skip'; reason: string | null }
  | { type: 'fail'; message: string; details: Json }
  | { type: 'retryAfter'; pause: string }
  | { type: 'error'; name: string; message: string; traceback?: string };

type Message =
  | Ending
  | { type: 'secrets' | 'idempotencyKey' | 'unchanged' }
  | { type: 'metric'; name: string; value: number }
  | { type: 'warn'; text: string }
  | { type: 'saveProgress'; progress: Json };

const refuse = (message: string) => new Rejection(message, { name: 'PythonError' });

function interpreterOf({ options: { interpreter } }: Task, root: string): string {
  if (interpreter) return /[/\\]/.test(interpreter) ? resolve(root, interpreter) : interpreter;
  return PROJECT_INTERPRETERS.map((path) => join(root, path)).find(existsSync) ?? 'python3';
}

function endAs(ending: Ending, { secrets }: Execution): never {
  if (ending.type === 'skip') skip(ending.reason ?? undefined);
  if (ending.type === 'retryAfter') retryAfter(ending.pause);
  if (ending.type === 'fail') {
    throw new FinalRejection(ending.message, { name: 'NonRetryableError', details: ending.details ?? undefined });
  }
  // Masking comes before cutting, which could leave half a secret.
  const mask = secrets.mask();
  const message = mask.apply(ending.message || ending.name).slice(0, SHOWN.message);
  const traceback = mask.apply(ending.traceback ?? '').trimEnd();
  const shown = traceback.length > SHOWN.traceback ? `…${traceback.slice(-SHOWN.traceback)}` : traceback;
  throw new Rejection(shown ? `${message}\n${shown}` : message, { name: ending.name });
}

/** Runs a `python` task, and gives what its output schema is to check. */
export async function runPython(task: Task, context: Context, execution: Execution): Promise<unknown> {
  const { root } = execution.host;
  const interpreter = interpreterOf(task, root);
  let ending: Ending | undefined;

  function answer(message: Message): unknown {
    switch (message.type) {
      case 'secrets':
        // They come this way, so that they are on no disk and in no environment.
        return Object.fromEntries(secretInputsOf(task).map((name) => [name, context.inputs[name]]));
      case 'idempotencyKey':
        return context.idempotencyKey;
      case 'unchanged':
        return context.unchanged();
      case 'metric':
        return context.metric(message.name, message.value);
      case 'warn':
        return context.warn(message.text);
      case 'saveProgress':
        return context.saveProgress(message.progress);
      default:
        ending = message;
    }
  }

  async function onMessage(line: string): Promise<string> {
    try {
      return JSON.stringify({ value: await answer(JSON.parse(line) as Message) });
    } catch (error) {
      return JSON.stringify({ error: (error as Error).message });
    }
  }

  const variables = await variablesOf(task, context, execution);
  return withProgramFiles(task, context, execution, async (files) => {
    const exit = await runProgram(execution, {
      command: [interpreter, '-u', packagePath('python', 'runner.py'), ...splitCall(task.options.call!)!],
      env: { PYTHONIOENCODING: 'utf-8:backslashreplace', ...variables, ...files.variables },
      cwd: root,
      onMessage,
    }).catch((error: NodeJS.ErrnoException) => {
      const fix = 'Install Python on the worker, make a .venv in the project, or correct `interpreter`.';
      const cause = error.code === 'ENOENT' ? 'this worker has no such program' : error.message;
      throw refuse(`The interpreter "${interpreter}" cannot start: ${cause}. ${fix}`);
    });
    if (ending) endAs(ending, execution);
    const output = await files.readOutput();
    if (exit.code !== 0 || !output) throw refuse(`Python gave no result, and ${describeExit(exit)}`);
    const result = parseJson(output.toString());
    return task.options.output ? result : (result ?? undefined);
  });
}
