// The output that goes with a mark.
import { randomUUID } from 'node:crypto';
import { TempodagError } from '../../base/errors.js';
import { isTooDeep, type Json, TOO_DEEP } from '../../base/json.js';
import { LIMITS } from '../../base/limits.js';
import type { MarkOrder } from '../../protocol/mark.js';
import type { OutputResult } from '../../protocol/work.js';
import { saveDocument } from '../../store/values.js';
import type { ClientContext } from '../../temporal/context.js';
import type { OpenDag } from '../read/open-dag.js';
import type { MarkOptions } from '../types/index.js';
import { callWorker } from './worker-call.js';
import type { Value } from '../../protocol/value.js';
import { givesOutput, type MarkPreview, splitName } from '../../core/run/index.js';
import { type Entry, refuse, showDate } from '../../core/keeper/index.js';

type Given = Pick<MarkOrder, 'output' | 'fills'>;
export type RunPreview = MarkPreview & { slot: Entry };

function checkSize(output: Json | undefined): void {
  if (isTooDeep(output)) refuse(`The output of a mark ${TOO_DEEP}`);
  if (Buffer.byteLength(JSON.stringify(output) ?? '') <= LIMITS.markedOutputBytes) return;
  refuse(
    `The output of a mark may be at most ${LIMITS.markedOutputBytes / 1024} KB. ` +
      'Give the address of the data instead, or mark items one at a time.',
  );
}

/** Refuses what is wrong with an output whatever the runs hold. */
export function checkOutputOption({ plan }: OpenDag, { as, tasks = [], output }: MarkOptions): void {
  if (output === undefined) return;
  if (as !== 'success') refuse('A task that is marked as failed has no output. Drop --output, or use --as success.');
  if (tasks.length !== 1) refuse('An output belongs to one task or item. Name it with a single --task.');
  const { id, key } = splitName(tasks[0]!);
  const spec = plan.tasks.find((task) => task.id === id)!;
  if (spec.kind === 'approval') refuse(`The output of "${id}" is who decided, when and why. Drop --output.`);
  if (!givesOutput({ spec })) refuse(`"${id}" only waits, and has no output. Drop --output.`);
  if (spec.each && key === undefined && !Array.isArray(output)) {
    refuse(`"${id}" is mapped, so its output is an array of its items' outputs. Give that, or --task '${id}[KEY]'.`);
  }
  checkSize(output);
}

/** The value goes through the store, since it must not reach Temporal before a worker has looked for secrets in it. */
async function checkOnWorker(ctx: ClientContext, { plan, ledger }: OpenDag, name: string, json: Json | undefined) {
  const { id: taskId, key } = splitName(name);
  const perItem = json !== undefined && key === undefined && plan.tasks.some(({ id, each }) => id === taskId && each);
  const workflowId = `${plan.id}/output-${randomUUID()}`;
  const text = JSON.stringify(json) as string | undefined;
  const output: Value = text ? { ref: await saveDocument(ctx.store, workflowId, text), bytes: text.length } : {};
  try {
    const request = { type: 'output', dagId: plan.id, taskId, output, perItem } as const;
    const failure = `The output of "${name}" could not be checked, so nothing was marked.`;
    return (await callWorker(ctx, ledger, workflowId, request, failure)) as OutputResult;
  } finally {
    if ('ref' in output) await ctx.store.delete([output.ref]);
  }
}

/** Whether the task's schema allows it to give nothing, so that its consumers' types do too. */
async function mayGiveNothing(ctx: ClientContext, dag: OpenDag, taskId: string): Promise<boolean> {
  try {
    const result = await checkOnWorker(ctx, dag, taskId, undefined);
    return 'output' in result && result.output.json === undefined;
  } catch (error) {
    if (error instanceof TempodagError && error.code === 'no_worker') return false;
    throw error;
  }
}

async function withoutOutput(ctx: ClientContext, dag: OpenDag, previews: RunPreview[]): Promise<Given> {
  const optional = new Set<string>();
  for (const { slot: dateEntry, lacking } of previews) {
    for (const { name, consumer, isList } of lacking) {
      const { id } = splitName(name);
      if (!isList && (optional.has(id) || (await mayGiveNothing(ctx, dag, id)))) {
        optional.add(id);
        continue;
      }
      const date = showDate(dag.ledger, dateEntry.from);
      refuse(
        `"${consumer}" needs the output of "${name}", which has none at ${date}, so nothing was marked. Give it one: ` +
          `\`tempodag mark ${dag.plan.id} "${date}" --task '${name}' --as success --output JSON\``,
      );
    }
  }
  return optional.size > 0 ? { output: {}, fills: true } : {};
}

/** What a mark of success carries. Over several runs it replaces no output, since each has its own. */
export async function outputOfMark(
  ctx: ClientContext,
  dag: OpenDag,
  previews: RunPreview[],
  { tasks: [name = ''] = [], output }: MarkOptions,
  overRange: boolean,
): Promise<Given> {
  if (output === undefined) return withoutOutput(ctx, dag, previews);
  for (const { slot: dateEntry, itemCount } of previews) {
    if (itemCount === undefined || !Array.isArray(output) || itemCount === output.length) continue;
    refuse(
      `At ${showDate(dag.ledger, dateEntry.from)} "${name}" has ${itemCount} items, and the output has ${output.length}. ` +
        `Give one element for each, or mark one item with --task '${name}[KEY]'.`,
    );
  }
  const result = await checkOnWorker(ctx, dag, name, output);
  if ('fault' in result) return refuse(`"${name}" cannot be given this output. ${result.fault}`);
  checkSize(result.output.json);
  return { output: result.output, fills: overRange || undefined };
}
