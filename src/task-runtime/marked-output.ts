import type { Json } from '../base/json.js';
import type { OutputRequest, OutputResult } from '../protocol/work.js';
import { inputsOf } from '../define/spec/graph.js';
import { isSecret } from '../define/spec/resources.js';
import type { Task } from '../define/spec/handles.js';
import type { Store } from '../store/store.js';
import { resolveInput } from '../store/values.js';
import { toOutput } from './output.js';
import { Rejection } from './rejection.js';
import { parseWith } from './schema.js';
import type { Secrets } from './secrets.js';
import { toTaskError } from './task-error.js';

/** What consumers would get had the task itself given `value`. */
async function produced({ kind, options }: Task, value: Json | undefined): Promise<unknown> {
  if (options.output) return parseWith(options.output, value, 'output');
  if (value === undefined) throw new Rejection('No schema says that the output may be left out.');
  if (kind === 'shell' && typeof value !== 'string') {
    throw new Rejection(`With no schema, the output of a shell task is text, as in '"done"'.`);
  }
  if (kind === 'sensor' && (value ?? false) === false) throw new Rejection('A sensor never gives false or null.');
  return value;
}

/** A task's own secrets are looked for however short they are. */
function readSecrets(task: Task, secrets: Secrets): void {
  const sources: unknown[] = [...inputsOf(task).map(([, source]) => source), ...Object.values(task.options.env ?? {})];
  for (const { name } of sources.filter(isSecret)) {
    try {
      secrets.read(name);
    } catch {
      // That may be why the task failed.
    }
  }
}

/** Holds the output that a person gave with a mark to all that the task's own must pass. */
export async function checkMarkedOutput(
  task: Task,
  { output, perItem }: OutputRequest,
  store: Store,
  secrets: Secrets,
): Promise<OutputResult> {
  const given = await resolveInput(store, output);
  readSecrets(task, secrets);
  try {
    const results = [];
    for (const value of perItem ? (given as Json[]) : [given]) results.push(await produced(task, value));
    const checked = toOutput(perItem ? results : results[0], secrets);
    return { output: checked ? { json: JSON.parse(checked.text) as Json } : {} };
  } catch (error) {
    return { fault: toTaskError(error, secrets).message };
  }
}
