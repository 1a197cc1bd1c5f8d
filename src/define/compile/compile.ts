import { createHash } from 'node:crypto';
import { TempodagError } from '../../base/errors.js';
import { LIMITS } from '../../base/limits.js';
import type { Plan, PlanTask } from '../../protocol/plan.js';
import { FORMAT } from '../../protocol/release.js';
import { type Dag, isDag } from '../spec/dag.js';
import { collectTasks, eachSourcesOf, inputsOf } from '../spec/graph.js';
import type { Task } from '../spec/handles.js';
import { isSecret } from '../spec/resources.js';
import { isSchedule } from '../spec/schedules.js';
import { isTask } from '../spec/task.js';
import { EdgeReader, refuseTask } from './edges.js';
import { type Fault, formatFault, type Report } from './fault.js';
import { Options } from './options.js';
import { formatCycle, sortParentsFirst } from './order.js';
import { readParams } from './params.js';
import { Policies, POLICY_OPTIONS } from './policies.js';
import * as read from './readers.js';
import { readTaskDefaults } from './task-defaults.js';
import { readTask } from './tasks.js';
import { readIntervalsPerRun, readTiming, timingAsWritten } from './timing.js';
import { readRestate } from './reads.js';

const CALLBACKS = ['onFailure', 'onSuccess', 'onWarning', 'onDeadline'] as const;
const OPTIONS = new Set([
  ...[
    'id',
    'tasks',
    'description',
    'owner',
    'tags',
    'files',
    'schedule',
    'timezone',
    'start',
    'end',
    'catchup',
    'delay',
  ],
  ...['maxActiveRuns', 'maxParallel', 'timeout', 'intervalsPerRun', 'deadline', 'restate', 'defaults', ...CALLBACKS],
]);

/**
 * The Plan, or else every fault of the definition. The same spec always gives the same bytes. `revision` is a digest
 * of the DAG's files, which stands for its code in the version. Without one, the text of its functions does.
 */
export async function compileDag(
  dag: Dag,
  file?: string,
  revision?: string,
): Promise<{ plan?: Plan; faults: Fault[] }> {
  const { faults, report, specs, toPlan } = draft(dag, file, revision);
  const params = await readParams(specs, dag.options.schedule !== undefined, report);
  return faults.length > 0 ? { faults } : { plan: toPlan(params), faults };
}

/** Like `compileDag`, but it throws the faults. */
export async function planOf(dag: Dag): Promise<Plan> {
  const { plan, faults } = await compileDag(dag);
  if (!plan) throw refusal(faults);
  return plan;
}

/** Like `planOf`, but at once. It leaves out the params, whose schemas may be asynchronous. */
export function outlineOf(dag: Dag): Omit<Plan, 'params' | 'version'> {
  const { faults, toPlan } = draft(dag);
  if (faults.length > 0) throw refusal(faults);
  return toPlan(undefined);
}

const refusal = (faults: Fault[]) => new TempodagError('bad_input', faults.map(formatFault).join('\n'));

/** Reads all of the definition but its params. `toPlan` may be called once, if there are no faults. */
function draft(dag: Dag, file?: string, revision?: string) {
  if (!isDag(dag)) read.refuse(dag, 'a DAG', 'Pass the value that dag() returns.');
  const faults: Fault[] = [];
  const named = (id: unknown) => (typeof id === 'string' ? id : undefined);
  const reportAt =
    (taskId?: unknown): Report =>
    (cause, fix) =>
      faults.push({ file, dagId: named(dag.id), taskId: named(taskId), cause, fix });

  const options = new Options(dag.options, reportAt());
  options.allowOnly(OPTIONS, 'dag()', misplaced);
  const settings = readSettings(options);
  options.list('files', read.name);
  const defaults = new Options(dag.options.defaults, options.report, 'defaults.');
  const policies = new Policies(defaults);
  const specs = readSpecs(dag, options);

  // By what was written, so that one faulty schedule does not bring more faults after it.
  const { schedule } = dag.options;
  const timeScheduled = schedule !== undefined && !(isSchedule(schedule) && schedule.kind === 'onAssets');
  const restate = readRestate(options, timeScheduled);
  const intervalsPerRun = readIntervalsPerRun(options, schedule);
  const facts = {
    edges: new EdgeReader(specs),
    tasks: new Map(specs.map((task) => [task.id, task])),
    policies,
    timeScheduled,
    defaults: readTaskDefaults(defaults, timeScheduled),
  };
  const tasks = specs.map((task) => readTask(task, new Options(task.options, reportAt(task.id)), facts));

  for (const id of duplicatesIn(tasks))
    reportAt(id)(
      'Two different tasks have this id.',
      'Rename one, or define the task once and use that value in both places.',
    );
  const { order, cycles } = sortParentsFirst(tasks.map(({ parents = [] }) => parents));
  for (const cycle of cycles) {
    const path = formatCycle(cycle.map((position) => tasks[position]!.id));
    options.report(
      `Its tasks form a cycle: ${path}.`,
      'Remove one of these dependencies, or move the shared work into a task of its own.',
    );
  }

  function toPlan(params: Plan['params']): Plan {
    const body = {
      ...settings,
      restate,
      intervalsPerRun,
      params,
      pools: policies.pools,
      policies: policies.list,
      tasks: reorder(tasks, order),
    };
    // Through JSON, to drop what is undefined: this is the Plan as Temporal will hand it back.
    const json = JSON.stringify(body);
    const code = revision ?? codeOf([dag, ...order.map((position) => specs[position]!)]);
    const written = JSON.stringify({ ...body, ...timingAsWritten(body) });
    const version = createHash('sha256').update(written).update(code).digest('hex').slice(0, 12);
    return { format: FORMAT, version, ...(JSON.parse(json) as typeof body) };
  }
  return { faults, report: options.report, specs, toPlan };
}

function misplaced(name: string): string | undefined {
  if (name === 'params') return 'Give params(schema) to the tasks that read them, in `inputs`.';
  return [...POLICY_OPTIONS, 'onRetry', 'dependsOnPast'].includes(name) ? 'Move it into `defaults`.' : undefined;
}

function readSettings(options: Options) {
  if (options.has('onDeadline') && !options.has('deadline')) {
    options.report('`onDeadline` would never be called, as there is no `deadline`.', "Add one, as in deadline: '2h'.");
  }
  return {
    id: options.require('id', read.id, "Name the DAG, as in id: 'daily_revenue'.") ?? '',
    description: options.read('description', read.text),
    owner: options.read('owner', read.text),
    tags: options.list('tags', read.name),
    ...readTiming(options),
    catchup: options.read('catchup', read.flag) ?? false,
    delay: options.read('delay', read.duration) ?? 0,
    maxActiveRuns: options.read('maxActiveRuns', read.integer(1)) ?? 16,
    maxParallel: options.read('maxParallel', read.integer(1)),
    timeout: options.read('timeout', read.positiveDuration),
    deadline: options.read('deadline', read.positiveDuration),
    callbacks: CALLBACKS.filter((name) => options.read(name, read.callback)),
  };
}

function readSpecs(dag: Dag, options: Options): Task[] {
  options.list('tasks', (value) => isTask(value) || refuseTask(value));
  const listed: unknown = dag.options.tasks;
  if (listed === undefined || (Array.isArray(listed) && listed.flat().length === 0)) {
    options.report('It has no tasks.', 'List them in `tasks`.');
  }
  const specs = collectTasks(dag);
  if (specs.length <= LIMITS.tasksPerDag) return specs;
  options.report(
    `It has ${specs.length} tasks, and the limit is ${LIMITS.tasksPerDag}.`,
    'Map one task over a list with each(), or split the DAG.',
  );
  return [];
}

function duplicatesIn(tasks: PlanTask[]): Set<string> {
  const [seen, twice] = [new Set<string>(), new Set<string>()];
  for (const { id } of tasks) if (id !== '') (seen.has(id) ? twice : seen).add(id);
  return twice;
}

/** Puts the tasks in `order`, and points their edges at the new positions. */
function reorder(tasks: PlanTask[], order: number[]): PlanTask[] {
  const positions = new Int32Array(order.length);
  order.forEach((old, position) => (positions[old] = position));
  const moved = (old: number) => positions[old]!;
  for (const task of tasks) {
    task.parents &&= task.parents.map(moved);
    for (const edge of [...(task.inputs ?? []), ...(task.each ?? []), ...(task.when ?? [])]) {
      if ('task' in edge) edge.task = moved(edge.task);
      if ('tasks' in edge) edge.tasks = edge.tasks.map(moved);
    }
  }
  return order.map((old) => tasks[old]!);
}

const CODE = ['run', 'command', 'env', 'cwd', 'message', 'onRetry', 'onWaiting', ...CALLBACKS];

/** The parts of a task's sources, or of a DAG's defaults, that are not in the Plan. */
function workerSideOf(spec: Dag | Task): unknown[] {
  if (!isTask(spec)) return [spec.options.defaults?.onFailure, spec.options.defaults?.onRetry];
  return [
    ...inputsOf(spec).filter(([, source]) => isSecret(source)),
    ...eachSourcesOf(spec).map(({ each }) => each.options?.key),
  ];
}

function codeOf(specs: (Dag | Task)[]): string {
  const sourceOf = (_: string, value: unknown) => (typeof value === 'function' ? String(value) : value);
  let text = '';
  for (const spec of specs) {
    const code = [...CODE.map((name): unknown => Reflect.get(spec.options, name)), ...workerSideOf(spec)].filter(
      (value) => value !== undefined,
    );
    // A checkout with other line ends is the same definition.
    text += JSON.stringify(code, sourceOf).replaceAll('\\r\\n', '\\n');
  }
  return text;
}
