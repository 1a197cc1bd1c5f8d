// The open runs that could not finish once the workers have the code that is being deployed.
import { isSameRelease } from '../../protocol/fit.js';
import type { Plan } from '../../protocol/plan.js';
import { loadDags } from '../../define/load/load.js';
import type { OutputToCheck } from '../../define/load/stored-outputs.js';
import { resolveInput } from '../../store/values.js';
import type { ClientContext } from '../../temporal/context.js';
import { readKeeper } from '../../temporal/keeper.js';
import { mapCalls } from '../../temporal/map-calls.js';
import { Unanswered, unanswered } from '../../temporal/needing-worker.js';
import { describeRun, readRun } from '../../temporal/run-reader.js';
import { type Outlook, outlookUnder, unfitTasks } from '../../core/run/index.js';
import type { BlockedRun } from '../types/index.js';
import { idOfSpan, type RunEntry } from '../../core/keeper/index.js';

/** What is deployed, and what would replace it. A DAG that would be retired has a `plan` with no tasks. */
export interface Replacement {
  old: Plan;
  plan: Plan;
}

interface OpenRun {
  plan: Plan;
  report: BlockedRun;
  unread: Outlook['unread'];
}

async function judgeRun({ temporal }: ClientContext, { old, plan }: Replacement, span: RunEntry): Promise<OpenRun[]> {
  const id = idOfSpan({ dag: plan }, span);
  const run = await describeRun(temporal, id);
  if (!run?.open || isSameRelease(run.memo, plan)) return [];
  // It keeps the workers of its own build.
  if (run.memo.build !== undefined && run.memo.build !== plan.build) return [];
  const named = { runId: id, logicalDate: new Date(span.from).toISOString() };
  const record = await readRun(temporal, id).catch(unanswered);
  if (!record) return [];
  if (record instanceof Unanswered) {
    return [{ plan, report: { ...named, tasks: unfitTasks(old, plan), unsure: true }, unread: [] }];
  }
  const { unfit, unread } = outlookUnder(plan, record);
  return [{ plan, report: { ...named, tasks: unfit }, unread }];
}

/** Adds the tasks that would refuse a stored output. Only the DAG files' own schemas can tell. */
async function addReshaped({ store }: ClientContext, path: string, runs: OpenRun[]): Promise<void> {
  const readings = runs.flatMap((run) => run.unread.map((reading) => ({ ...reading, run })));
  if (readings.length === 0) return;
  const outputs = await mapCalls(
    readings,
    async ({ run: { plan }, producer, output, origin }): Promise<OutputToCheck> => {
      // This machine may not share the workers' store.
      const value = await resolveInput(store, output).catch(() => undefined);
      const isMapped = plan.tasks.find(({ id }) => id === producer)?.each !== undefined;
      const values = origin?.version === plan.version ? [] : isMapped && Array.isArray(value) ? value : [value];
      return { dagId: plan.id, taskId: producer, origin, values };
    },
  );
  const { reshaped = [] } = await loadDags(path, undefined, outputs);
  for (const [position, { run, task, producer }] of readings.entries()) {
    if (reshaped[position]) run.report.tasks.push({ task, cause: 'reshaped', producer });
  }
}

/** By DAG. */
export async function findBlockedRuns(
  ctx: ClientContext,
  path: string,
  replacements: Replacement[],
): Promise<Map<string, BlockedRun[]>> {
  const open = await mapCalls(replacements, async (replacement) => {
    const active = (await readKeeper(ctx.temporal, replacement.plan.id))?.state.active ?? [];
    return active.map(({ slot }) => ({ replacement, slot })).sort((a, b) => a.slot.from - b.slot.from);
  });
  const runs = (await mapCalls(open.flat(), ({ replacement, slot }) => judgeRun(ctx, replacement, slot))).flat();
  await addReshaped(ctx, path, runs);
  const blocked = new Map(replacements.map(({ plan }): [string, BlockedRun[]] => [plan.id, []]));
  for (const { plan, report } of runs) if (report.tasks.length > 0) blocked.get(plan.id)!.push(report);
  return blocked;
}
