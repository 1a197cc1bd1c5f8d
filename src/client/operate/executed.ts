import { TempodagError } from '../../base/errors.js';
import type { Task } from '../../define/spec/handles.js';
import type { RunReport } from '../../protocol/report.js';
import type { ExecutedRun } from '../types/index.js';

function outputOf({ runId, state, tasks }: RunReport, { id }: Task): unknown {
  const task = Object.hasOwn(tasks, id) ? tasks[id] : undefined;
  if (!task) {
    const fix = 'Name a task of this DAG, and deploy the DAG if that task is new.';
    throw new TempodagError('not_found', `${runId} has no task "${id}". ${fix}`);
  }
  if (task.state !== 'success') {
    const cause = task.error ?? task.reason;
    const ended = `its state is ${task.state}${cause ? ` (${cause})` : ''}, and the run's is ${state}`;
    throw new TempodagError('not_found', `Task "${id}" of ${runId} has no output: ${ended}.`);
  }
  if (task.outputBytes === undefined) return task.output;
  const fix = "Give this client the workers' store, or if it is over 1 MB, read it with `client.task`.";
  throw new TempodagError(
    'not_found',
    `The output of task "${id}" of ${runId} is in the store, and was not read. ${fix}`,
  );
}

/** `output` is not enumerable, so the result is still plain JSON for an activity to return. */
export const withOutputs = (report: RunReport): ExecutedRun =>
  Object.defineProperty(report, 'output', { value: (task: Task) => outputOf(report, task) }) as ExecutedRun;
