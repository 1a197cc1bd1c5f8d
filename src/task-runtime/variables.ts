import type { Context } from '../define/spec/context.js';
import { inputsOf } from '../define/spec/graph.js';
import type { Task } from '../define/spec/handles.js';
import { isSecret } from '../define/spec/resources.js';
import type { Execution } from './execution.js';
import { Rejection } from './rejection.js';
import type { Secrets } from './secrets.js';

/** Whoever has it can act on every DAG. */
const UI_TOKEN = 'TEMPODAG_UI_TOKEN';

function textOf(name: string, value: unknown, secrets: Secrets): string | undefined {
  if (isSecret(value)) return secrets.read(value.name);
  if (value === undefined || typeof value === 'string') return value;
  if (typeof value === 'number' || typeof value === 'boolean') return String(value);
  const message = `The variable ${name} is of type ${value === null ? 'null' : typeof value}, where a string is needed.`;
  throw new Rejection(message, { name: 'ShellError' });
}

/** The environment of a task's program: the worker's, less the secrets that the task does not declare, and its `env`. */
export async function variablesOf(
  task: Task,
  context: Context,
  { host, secrets }: Execution,
): Promise<NodeJS.ProcessEnv> {
  const { env } = task.options;
  const given = Object.entries((typeof env === 'function' ? await env(context) : env) ?? {});
  const declared = [...inputsOf(task), ...given].flatMap(([, source]) => (isSecret(source) ? source.name : []));
  const withheld = new Set(
    [UI_TOKEN, ...secrets.names].flatMap((name) => (declared.includes(name) ? [] : [name, `${name}_FILE`])),
  );
  return {
    ...Object.fromEntries(
      Object.entries(host.initial?.variables ?? process.env).filter(([name]) => !withheld.has(name)),
    ),
    TEMPODAG_INTERVAL_START: context.interval.start.toUTC().toISO(),
    TEMPODAG_INTERVAL_END: context.interval.end.toUTC().toISO(),
    TEMPODAG_DAG_ID: context.dagId,
    TEMPODAG_TASK_ID: context.taskId,
    TEMPODAG_ATTEMPT: String(context.attempt),
    ...Object.fromEntries(given.map(([name, value]) => [name, textOf(name, value, secrets)])),
  };
}
