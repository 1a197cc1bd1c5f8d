import { LIMITS } from '../../base/limits.js';
import { type PlanTask, type TaskCallback, type TaskKind, TRIGGER_RULES } from '../../protocol/plan.js';
import { eachSourcesOf } from '../spec/graph.js';
import type { Task } from '../spec/handles.js';
import { MINUTE } from '../../timetable/units.js';
import type { EdgeReader } from './edges.js';
import { readExternal } from './external.js';
import type { Options } from './options.js';
import { type Policies, POLICY_OPTIONS } from './policies.js';
import { command, environment, exitCodes, pythonCall, pythonInputs } from './programs.js';
import * as read from './readers.js';
import { checkHasPast, type TaskDefaults } from './task-defaults.js';
import { readPrevious, readWait } from './reads.js';

const NODE = ['id', 'description', 'owner', 'after', 'rule', 'allowFailure', 'dependsOnPast', 'produces', 'onFailure'];
const CODE = [...NODE, ...POLICY_OPTIONS, 'inputs', 'output', 'teardown', 'onRetry', 'isolate', 'maxParallel'];
const EXTERNAL = [...CODE.filter((name) => name !== 'isolate'), 'type', 'taskQueue', 'args', 'codec'];
const OPTIONS: Record<TaskKind, Set<string>> = {
  task: new Set([...CODE, 'run', 'batch']),
  shell: new Set([...CODE, 'command', 'env', 'cwd', 'exitCodes', 'batch']),
  python: new Set([...CODE, 'call', 'interpreter', 'env', 'batch']),
  dbt: new Set([...NODE, ...POLICY_OPTIONS, 'onRetry', 'env', 'dbt']),
  workflow: new Set(EXTERNAL),
  activity: new Set([...EXTERNAL, 'heartbeatTimeout']),
  sensor: new Set([...CODE, 'run', 'every', 'onTimeout']),
  waitFor: new Set([...NODE, 'dag', 'task', 'lookback', 'onChange', 'timeout', 'onTimeout']),
  approval: new Set([...NODE, 'inputs', 'message', 'onWaiting', 'timeout', 'onTimeout']),
};

const CALLBACKS = ['onFailure', 'onRetry', 'onWaiting'] as const;

const [rule, onTimeout, positive] = [read.oneOf(TRIGGER_RULES), read.oneOf(['fail', 'skip']), read.integer(1)];

interface DagFacts {
  edges: EdgeReader;
  tasks: Map<string, Task>;
  policies: Policies;
  timeScheduled: boolean;
  defaults: TaskDefaults;
}

/** Fields that have their default are undefined, and positions are those of `edges`. */
export function readTask(task: Task, options: Options, dag: DagFacts): PlanTask {
  const { kind } = task;
  options.allowOnly(OPTIONS[kind], `${kind}()`, (name) => misplaced(kind, name));
  const { parents, inputs, each, when } = dag.edges.read(task, options);
  const set = (name: string) => options.read(name, read.flag) || undefined;
  const hasCallback = (name: TaskCallback) =>
    OPTIONS[kind].has(name) && (options.read(name, read.callback) ?? dag.defaults.callbacks.includes(name));
  const compiled: PlanTask = {
    id: options.require('id', read.id, "Name the task, as in id: 'extract'.") ?? '',
    owner: options.read('owner', read.text),
    description: options.read('description', read.text),
    kind: kind === 'task' ? undefined : kind,
    policy: dag.policies.of(kind, options) || undefined,
    parents: unlessEmpty(parents),
    inputs: unlessEmpty(inputs),
    each: unlessEmpty(each),
    previous: unlessEmpty(readPrevious(task, options, dag.tasks)),
    when: unlessEmpty(when),
    rule: options.read('rule', rule),
    allowFailure: set('allowFailure'),
    teardown: set('teardown'),
    dependsOnPast: (options.read('dependsOnPast', read.flag) ?? dag.defaults.dependsOnPast) || undefined,
    isolate: set('isolate'),
    batch: options.read('batch', positive),
    maxParallel: options.read('maxParallel', positive),
    produces: unlessEmpty(options.list('produces', read.assetName).sort()),
    callbacks: unlessEmpty(CALLBACKS.filter(hasCallback)),
    ...readKind(kind, options),
  };
  checkCombinations(task, compiled, options, dag);
  if (compiled.rule === 'all_success') compiled.rule = undefined;
  return compiled;
}

const unlessEmpty = <Item>(list: Item[]): Item[] | undefined => (list.length > 0 ? list : undefined);

function misplaced(kind: TaskKind, name: string): string | undefined {
  const kinds = Object.entries(OPTIONS).flatMap(([other, names]) =>
    names.has(name) && other !== 'dbt' ? `${other}()` : [],
  );
  if (kinds.length === 0) return undefined;
  const waits = (kind === 'waitFor' || kind === 'approval') && POLICY_OPTIONS.includes(name);
  return waits
    ? 'Remove it: this task only waits, and takes no worker or pool slot.'
    : `Remove it, or use ${kinds.join(' or ')}.`;
}

function readKind(kind: TaskKind, options: Options): Partial<PlanTask> {
  options.read('output', read.schema);
  if (kind === 'task' || kind === 'sensor') options.require('run', read.code, 'Add the function to run.');
  if (kind === 'shell') {
    options.require('command', command, "Add the program and its arguments, as in command: ['dbt', 'run'].");
    options.read('env', environment);
    options.read('cwd', read.text);
    options.read('exitCodes', exitCodes);
  }
  if (kind === 'python') {
    options.require('call', pythonCall, "Name the function, as in call: 'jobs/orders.py:clean'.");
    options.read('interpreter', read.text);
    options.read('env', environment);
    options.read('inputs', pythonInputs);
  }
  if (kind === 'workflow' || kind === 'activity') return { external: readExternal(kind, options) };
  if (kind === 'dbt') options.read('env', environment);
  if (kind === 'task' || kind === 'shell' || kind === 'python' || kind === 'dbt') return {};

  const waiting = { onTimeout: options.read('onTimeout', onTimeout) === 'skip' ? ('skip' as const) : undefined };
  if (kind === 'sensor') return { ...waiting, every: options.read('every', read.positiveDuration) ?? MINUTE };
  if (kind === 'approval') return { ...waiting, ...options.read('message', message) };
  return { ...waiting, waitFor: readWait(options) };
}

function message(value: unknown): Partial<PlanTask> {
  if (typeof value === 'function') return { computesMessage: true };
  const most = LIMITS.approvalMessageCharacters;
  if (typeof value === 'string' && value.length <= most) return { message: value };
  return read.refuse(value, `a message of up to ${most} characters`, 'Use text, or a function that returns it.');
}

function checkCombinations(task: Task, compiled: PlanTask, options: Options, dag: DagFacts): void {
  const { report } = options;
  const mapped = eachSourcesOf(task).length > 0;
  for (const name of ['batch', 'maxParallel'] as const) {
    if (compiled[name] && !mapped)
      report(`\`${name}\` is set on a task that is not mapped.`, 'Remove it, or give the task an each() input.');
  }
  if (mapped && (task.kind === 'waitFor' || task.kind === 'approval')) {
    report(
      `${task.kind}() cannot be mapped with each().`,
      'List the task itself in `after`, to wait for all its items.',
    );
  }
  if (compiled.dependsOnPast && options.has('dependsOnPast')) checkHasPast(dag.timeScheduled, options, 'dependsOnPast');
  if (compiled.teardown && compiled.rule && compiled.rule !== 'all_done') {
    report(
      `A teardown runs however its parents end, so its rule cannot be ${compiled.rule}.`,
      'Remove `rule` or `teardown`.',
    );
  }
}
