// The files by which any program takes its context and gives its output.
import { mkdtemp, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { LIMITS } from '../base/limits.js';
import type { Context } from '../define/spec/context.js';
import { inputsOf } from '../define/spec/graph.js';
import type { Task } from '../define/spec/handles.js';
import { isSecret } from '../define/spec/resources.js';
import type { Execution } from './execution.js';
import { tooLarge } from './output.js';

export interface ProgramFiles {
  variables: { TEMPODAG_CONTEXT: string; TEMPODAG_OUTPUT: string };
  /** Undefined if the program did not write it. */
  readOutput(): Promise<Buffer | undefined>;
}

export const secretInputsOf = (task: Task): string[] =>
  inputsOf(task).flatMap(([name, source]) => (isSecret(source) ? name : []));

/** Not every item has one. */
function keyOf({ readKey }: Execution): string | undefined {
  try {
    return readKey?.();
  } catch {
    return undefined;
  }
}

function contextText(task: Task, context: Context, execution: Execution): string {
  const { interval, logicalDate, dagId, runId, taskId, attempt, rerun, index, parents, assetEvents, progress } =
    context;
  const secret = secretInputsOf(task);
  const inputs = Object.entries(context.inputs).flatMap(([name, value]) =>
    secret.includes(name) ? [] : [[name, value ?? null]],
  );
  const data = {
    ...{ inputs: Object.fromEntries(inputs) as unknown, interval, logicalDate, timezone: logicalDate.zoneName },
    ...{
      dagId,
      runId,
      taskId,
      attempt,
      rerun,
      reason: context.reason,
      index,
      parents,
      assetEvents,
      progress,
      idempotencyKey: keyOf(execution),
    },
  };
  // A schema may have made a BigInt of a param.
  return JSON.stringify(data, (_, value: unknown) => (typeof value === 'bigint' ? String(value) : value));
}

/** The files are in a folder that only this user can read, and are removed when `use` ends. */
export async function withProgramFiles<Result>(
  task: Task,
  context: Context,
  execution: Execution,
  use: (files: ProgramFiles) => Promise<Result>,
): Promise<Result> {
  const folder = await mkdtemp(join(tmpdir(), 'tempodag-task-'));
  const variables = { TEMPODAG_CONTEXT: join(folder, 'context.json'), TEMPODAG_OUTPUT: join(folder, 'output.json') };

  async function readOutput(): Promise<Buffer | undefined> {
    const stats = await stat(variables.TEMPODAG_OUTPUT).catch(() => undefined);
    // Indented JSON can be several times the size that it is kept at.
    if (stats && stats.size > 4 * LIMITS.outputBytes) throw tooLarge();
    return stats && readFile(variables.TEMPODAG_OUTPUT);
  }

  try {
    await writeFile(variables.TEMPODAG_CONTEXT, contextText(task, context, execution));
    return await use({ variables, readOutput });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
