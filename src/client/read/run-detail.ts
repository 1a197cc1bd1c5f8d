// One run in detail. Each function gives undefined when neither Temporal nor the store has it.
import type { Json } from '../../base/json.js';
import { DEFAULT_QUEUE, taskQueue } from '../../protocol/names.js';
import type { Explanation, RunReport, TaskReport, TaskState } from '../../protocol/report.js';
import { resolveInput } from '../../store/values.js';
import { findTrouble } from '../../temporal/external.js';
import { countPollers } from '../../temporal/pollers.js';
import type { ClientContext } from '../../temporal/context.js';
import { unanswered } from '../../temporal/needing-worker.js';
import { askRun } from '../../temporal/run-reader.js';
import { findPass, isOpen, queryRun } from '../../temporal/run-source.js';
import type { StatusOptions } from '../types/index.js';
import type { Input } from '../../protocol/value.js';
import type { Watch } from '../../protocol/run.js';

const MB = 1024 * 1024;
/** How much of the store is read: for one output among all of a run's, for all of them, and for one that is asked for. */
const SHOWN_BYTES = { each: MB, all: 32 * MB, asked: 8 * MB };

/** The output stays a size if the store cannot give it: the reader may not share the workers' store. */
async function fillOutput({ store }: ClientContext, report: TaskReport, stored: Input): Promise<void> {
  const output = await resolveInput(store, stored).catch(() => undefined);
  if (output === undefined) return;
  report.output = 'list' in stored ? (output as Json[]).map((element) => element ?? null) : output;
  delete report.outputBytes;
}

export async function reportRun(
  ctx: ClientContext,
  runId: string,
  { rerun, detail }: StatusOptions = {},
): Promise<RunReport | undefined> {
  const answer = await askRun(ctx.temporal, { runId, rerun }, 'report', detail);
  if (!answer) return undefined;
  const { report, stored } = answer;
  let budget = SHOWN_BYTES.all;
  for (const [id, output] of stored) {
    const task = report.tasks[id]!;
    if (task.outputBytes! > Math.min(SHOWN_BYTES.each, budget)) continue;
    budget -= task.outputBytes!;
    await fillOutput(ctx, task, output);
  }
  return report;
}

/** One task or item, with its history and output. */
export async function reportTask(
  ctx: ClientContext,
  runId: string,
  task: string,
  rerun?: number,
): Promise<TaskReport | undefined> {
  const answer = await askRun(ctx.temporal, { runId, rerun }, 'task', task);
  if (!answer) return undefined;
  const { report, stored } = answer;
  if (stored && report.outputBytes! <= SHOWN_BYTES.asked) await fillOutput(ctx, report, stored);
  return report;
}

export async function taskStates(ctx: ClientContext, runId: string): Promise<Record<string, TaskState> | undefined> {
  return askRun(ctx.temporal, { runId }, 'states');
}

export type RunExplanation = Explanation & { awaits?: Watch['awaits'] & { dag: string } };

function unserved(queue: string, task?: string, build?: string): RunExplanation {
  const flags = `${queue === DEFAULT_QUEUE ? '' : ` --queue ${queue}`}${build === undefined ? '' : ` --build ${build}`}`;
  const start = `\`tempodag worker${flags}\`${build === undefined ? '' : ', or rerun the task, which moves the run to the latest deploy'}`;
  const worker = build === undefined ? 'worker' : `worker of the build "${build}"`;
  const subject = task === undefined ? 'The run' : `"${task}"`;
  const message = `${subject} is waiting because no ${worker} is polling the queue "${queue}"; start one with ${start}.`;
  return task === undefined ? { cause: 'no_worker', message } : { cause: 'no_worker', task, message };
}

/** What holds up the run or one of its tasks, or why it ended as it did. */
export async function explainRun(
  { temporal }: ClientContext,
  runId: string,
  task?: string,
): Promise<RunExplanation | undefined> {
  const execution = await findPass(temporal, runId);
  const asking = execution ? queryRun(temporal, execution, 'why', task) : askRun(temporal, { runId }, 'why', task);
  const answer = await asking.catch((error: unknown) => {
    if (execution && isOpen(execution) && unanswered(error).reason === 'absent') return undefined;
    throw error;
  });
  if (!answer) return execution && unserved(DEFAULT_QUEUE, task);
  for (const { queue, build, task: waiting } of answer.unserved) {
    const pollers = await countPollers(temporal, taskQueue(answer.project, queue, build), 'activity');
    if (pollers === 0) return unserved(queue!, waiting, build);
  }
  for (const { external, task: waiting } of answer.calling) {
    const trouble = await findTrouble(temporal, external!, execution);
    if (trouble)
      return { cause: trouble.cause, task: waiting, message: `"${waiting}" is waiting because ${trouble.text}.` };
  }
  const { queue, build, external, ...why } = answer.why;
  return why;
}
