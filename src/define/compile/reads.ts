// The options by which a run reads other runs: `waitFor`, `previous()` and `restate`.
import { LIMITS } from '../../base/limits.js';
import { didYouMean } from './fault.js';
import { ON_CHANGE, type PlanTask, type PreviousInput } from '../../protocol/plan.js';
import { isDag } from '../spec/dag.js';
import { eachSourcesOf, inputsOf } from '../spec/graph.js';
import type { Task } from '../spec/handles.js';
import { isPrevious } from '../spec/sources.js';
import { isTask } from '../spec/task.js';
import { Options } from './options.js';
import * as read from './readers.js';

const onChange = read.oneOf(ON_CHANGE);
const dagId = (value: unknown) => read.id(isDag(value) ? value.id : value);
const taskId = (value: unknown) => read.id(isTask(value) ? value.id : value);

function dagIds(value: unknown): string | string[] {
  if (!Array.isArray(value)) return dagId(value);
  if (value.length === 0) read.refuse(value, 'a list of one DAG or more', 'Leave the wait out while there is none.');
  return [...new Set(Array.from(value, dagId))].sort();
}

export function readWait(options: Options): PlanTask['waitFor'] {
  const chosen = options.read('onChange', onChange);
  return {
    dag: options.require('dag', dagIds, 'Name the DAG to wait for.') ?? '',
    task: options.read('task', taskId),
    lookback: options.read('lookback', read.duration) || undefined,
    onChange: chosen === 'rerun' ? undefined : chosen,
  };
}

/** `tasks` are all those of its DAG, by id. */
export function readPrevious(task: Task, { report }: Options, tasks: Map<string, Task>): PreviousInput[] {
  return inputsOf(task).flatMap(([name, source]) => {
    if (!isPrevious(source)) return [];
    const options = new Options(source.options, report, 'previous.');
    options.allowOnly(new Set(['task', 'onChange']), 'previous()');
    const id = options.read('task', taskId) ?? task.id;
    const named = tasks.get(id);
    if (!named) {
      const fix = didYouMean(id, tasks.keys()) ?? 'Name one of its tasks, or leave `task` out for this one.';
      report(`previous() names "${id}", which is not a task of this DAG.`, fix);
    } else if (task.kind === 'approval' || named.kind === 'waitFor') {
      report('previous() passes an output from one task that runs code to another.', 'Use it between two such tasks.');
    } else if ([task, named].some((one) => eachSourcesOf(one).length > 0)) {
      report('previous() is not for a mapped task.', 'Read or save the value in a task that is not mapped.');
    }
    return { name, task: id, onChange: options.read('onChange', onChange) ?? 'flag' };
  });
}

export function readRestate(options: Options, timeScheduled: boolean): number[] | undefined {
  const offsets = options.read('restate', (value) => [...new Set([value].flat().map(read.positiveDuration))]);
  if (!offsets?.length) return undefined;
  if (!timeScheduled) {
    options.report('`restate` needs intervals, and this DAG has no time schedule.', 'Remove it, or add a schedule.');
  } else if (offsets.length > LIMITS.restates) {
    options.report(`\`restate\` has ${offsets.length} offsets, and the limit is ${LIMITS.restates}.`, 'Use fewer.');
  }
  return offsets.sort((a, b) => a - b);
}
