import { serverNow } from '../../base/clock.js';
import { TempodagError } from '../../base/errors.js';
import type { Loaded, LoadedDag } from '../../define/load/load.js';
import type { Json } from '../../base/json.js';
import type { Plan } from '../../protocol/plan.js';
import { FORMAT } from '../../protocol/release.js';
import type { RunStart } from '../../protocol/run.js';
import { pickRun } from '../../timetable/pick.js';
import { findDag, loadSome, showFaults, unknownName } from '../definitions.js';
import { indent, some } from '../format/text.js';

export interface RunRequest {
  dag?: string;
  date: string;
  params?: Json;
  task?: string;
  input?: Record<string, Json>;
}

/** Loads the DAG and checks everything about the request that can be checked before a run. */
export async function prepareRun(path: string, project: string, request: RunRequest): Promise<RunStart> {
  const { params } = request;
  const loaded = await loadSome(path, { dagId: request.dag, params });
  const { plan } = chooseDag(loaded, path, request.dag);
  const interval = pickRun(plan, request.date, serverNow());
  const only = chooseTask(plan, request);

  const faults = loaded.paramFaults ?? [];
  if (faults.length > 0) {
    throw new TempodagError(
      'bad_input',
      `The params do not suit DAG "${plan.id}". Mend --params:\n${indent(faults.join('\n'))}`,
    );
  }

  const run = {
    dagId: plan.id,
    logicalDate: interval.start,
    interval,
    timezone: plan.timezone,
    kind: 'manual',
    rerun: 0,
  } as const;
  return { format: FORMAT, project, plan, run, params, tracked: [], orders: [], standalone: true, only };
}

function chooseDag(loaded: Loaded, path: string, dagId: string | undefined): LoadedDag {
  const named = loaded.dags.find(({ plan }) => plan.id === dagId);
  if (named) return named;
  showFaults(loaded.faults);
  if (dagId !== undefined) return findDag(loaded, path, dagId);

  const [first, second] = loaded.dags;
  if (first && !second && loaded.faults.length === 0) return first;
  const ids = some(loaded.dags.map(({ plan }) => plan.id));
  if (loaded.faults.length === 0) {
    throw new TempodagError('bad_input', `${path} has several DAGs: ${ids}. Choose one with --dag.`);
  }
  throw new TempodagError(
    'bad_input',
    `Nothing was run. Mend ${path}${first ? `, or choose a valid DAG with --dag: ${ids}` : ''}.`,
  );
}

function chooseTask(plan: Plan, { task: taskId, input: inputs = {} }: RunRequest): RunStart['only'] {
  const given = Object.keys(inputs);
  if (taskId === undefined) {
    if (given.length > 0) throw new TempodagError('bad_input', '--input belongs to one task. Name it with --task.');
    return undefined;
  }
  const task = plan.tasks.find(({ id }) => id === taskId);
  if (!task)
    throw unknownName(
      'task',
      taskId,
      `DAG "${plan.id}"`,
      plan.tasks.map(({ id }) => id),
    );

  const sources = [...(task.inputs ?? []), ...(task.each ?? [])];
  const names = sources.flatMap(({ name }) => name ?? []);
  const unknown = given.find((name) => !names.includes(name));
  if (unknown !== undefined) throw unknownName('input from a task named', unknown, `Task "${taskId}"`, names);

  // Under the other rules a parent may have given nothing, so the task is written to do without.
  const needed = (task.rule ?? 'all_success') === 'all_success' ? sources : (task.each ?? []);
  const missing = needed
    .flatMap((source) => ('values' in source ? [] : (source.name ?? [])))
    .filter((name) => !given.includes(name));
  if (missing.length > 0) {
    const flags = missing.map((name) => `--input ${name}=JSON`).join(' ');
    throw new TempodagError('bad_input', `Task "${taskId}" takes inputs from tasks that will not run. Add ${flags}.`);
  }
  return { task: taskId, inputs };
}
