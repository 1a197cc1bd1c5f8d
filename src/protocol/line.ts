// Short tasks in a row share one activity. Each begins only once Temporal has taken a heartbeat with the results so far.
import type { Input, Value } from './value.js';
import type { AttemptRequest, AttemptResult, Passed } from './work.js';

export const LINE = {
  mostTasks: 25,
  /** No task joins after this, and one that is still running gets an activity of its own. */
  lastsMs: 200,
  /** A job that waited longer for its worker runs one task. A cancel or mark may have been accepted meanwhile. */
  beginsWithinMs: 1000,
  /** A first task that lasts this long has its run told. */
  longMs: 2000,
  /** Of results, in a heartbeat. */
  bytes: 32 * 1024,
} as const;

/** From a worker, with a job's id: the line's first task is long, so no other will join it, and no order need wait. */
export const LINE_CLOSED_SIGNAL = 'lineClosed';

/** Every input of a follower is the output of its one parent, or a list of that. */
const fill = (input: Input, output: Value): Input =>
  'list' in input ? { list: input.list.map(() => output) } : output;

/** The request for the next task in line, if there is one and `result` lets it start. */
export function requestAfter(
  { line = [], ...request }: AttemptRequest,
  { outcomes: [outcome], version }: AttemptResult,
): { passed: Passed; request: AttemptRequest } | undefined {
  const [follower, ...rest] = line;
  if (!follower || outcome?.state !== 'success') return undefined;
  const { taskId, wiring, attempt, timeout, inlineLimit } = follower;
  const { output, conversion } = outcome;
  const inputs = Object.entries(follower.inputs).map(([name, input]) => [name, fill(input, output)] as const);
  const isAsPlanned = inputs.length === 0 || (version === request.expects?.version && !conversion);
  const origins = isAsPlanned ? undefined : { [request.taskId]: { version, conversion } };
  return {
    passed: { outcome, version },
    request: {
      ...request,
      taskId,
      expects: request.expects && { ...request.expects, wiring, origins },
      inputs: Object.fromEntries(inputs),
      parents: { [request.taskId]: 'success' },
      instances: [{ attempt }],
      timeout,
      inlineLimit,
      line: rest,
    },
  };
}
