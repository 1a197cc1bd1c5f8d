// Every change that a person makes passes through here, on its way into the history.
import { randomUUID } from 'node:crypto';
import { serverNowIso } from '../../base/clock.js';
import { TempodagError } from '../../base/errors.js';
import type { Action, Author, Change, ChangeDetails } from '../../protocol/history.js';
import type { ClientContext } from '../../temporal/context.js';
import { translateFailure } from '../../temporal/failures.js';
import { recordChange } from '../../temporal/history.js';
import { projectOf } from '../read/history.js';
import { nameAuthor, type NamedAuthor } from './author.js';
import { RequestKept } from './send-request.js';

const TASKS_KEPT = 20;
const TASK_CHARACTERS = 200;

type Details = ChangeDetails & Pick<Change, 'dags'>;

export interface Operation<Result> extends Details {
  action: Action;
  perform: (author: NamedAuthor) => Promise<Result>;
  /** What only its result tells. False if it changed nothing. */
  details?: (result: Result) => Details | false;
}

/** The runs from `from` to `to`. */
export const runsBetween = (from: string, to: string, count: number): ChangeDetails =>
  from === to ? { logicalDate: from } : { from, to, count };

function withFewTasks({ tasks = [], ...details }: Details): Details {
  if (tasks.length === 0) return details;
  const kept = tasks.slice(0, TASKS_KEPT).map((name) => name.slice(0, TASK_CHARACTERS));
  return { ...details, tasks: kept, moreTasks: tasks.length - kept.length || undefined };
}

/** Performs an operation, and records it unless it was refused, or was a dry run. */
export async function recorded<Result>(
  ctx: ClientContext,
  options: Author & { dryRun?: boolean },
  { action, perform, details, ...known }: Operation<Result>,
): Promise<Result> {
  const author = nameAuthor(options);
  if (options.dryRun) return perform(author);
  const project = await projectOf(ctx, known.dagId);
  const at = serverNowIso();

  async function record(more?: Details): Promise<void> {
    const change = { id: randomUUID(), at, ...author, action, ...withFewTasks({ ...known, ...more }) };
    await recordChange(ctx.temporal, project, change).catch((cause: unknown) => {
      const { message } = translateFailure(cause, ctx) as Error;
      const lost = `The ${action} went through, so do not repeat it, but the history could not take it. ${message}`;
      throw new TempodagError('unreachable', lost, { cause });
    });
  }

  const result = await perform(author).catch(async (error: unknown) => {
    if (error instanceof RequestKept) await record();
    throw error;
  });
  const more = details?.(result);
  if (more !== false) await record(more);
  return result;
}
