import {
  boolean,
  count,
  either,
  flag,
  json,
  listOf,
  Mismatch,
  mismatch,
  number,
  object,
  oneOf,
  optional,
  type Shape,
  text,
  variants,
  where,
  wholeFrom,
} from '../../base/shape.js';
import { areOffsets } from '../../timetable/offsets.js';
import type { Rate, TickRule } from '../../timetable/types.js';
import type { Deployment } from '../deployment.js';
import { migratePlan } from '../migrate-plan.js';
import { PARAM_TYPES, type ParamField } from '../param-field.js';
import {
  type EachSource,
  ON_CHANGE,
  type Plan,
  type PlanInput,
  type PlanTask,
  type Policy,
  TRIGGER_RULES,
} from '../plan.js';
import { NewerFormat } from '../release.js';
import { duration, time } from './time.js';

export const poolSize = { slots: count, rate: optional(object<Rate>({ count: wholeFrom(1), per: wholeFrom(1) })) };

const texts = listOf(text);
const offsets = optional(where(text, "a zone's offsets", areOffsets));
const cron = { cron: text, timezone: text, offsets, except: optional(texts) };
const tickRule = variants<TickRule, 'kind'>('kind', { cron, at: cron, every: { every: wholeFrom(1), origin: time } });

const policy = object<Policy>({
  retries: count,
  retryDelay: duration,
  retryBackoff: number,
  maxRetryDelay: optional(duration),
  timeout: optional(duration),
  pool: optional(text),
  priority: number,
  queue: optional(text),
});

const input = either<PlanInput>(
  'task',
  object<Extract<PlanInput, { task: number }>>({ name: text, task: count }),
  object<Extract<PlanInput, { tasks: number[] }>>({ name: text, tasks: listOf(count) }),
);

const eachSource = either<EachSource>(
  'task',
  object<Extract<EachSource, { task: number }>>({ name: optional(text), task: count, keyed: flag, whole: flag }),
  object<Exclude<EachSource, { task: number }>>({ name: optional(text), values: listOf(json), keys: optional(texts) }),
);

const choice = where(json, 'text or a number', (value) => typeof value === 'string' || typeof value === 'number');
const paramField = object<ParamField>({
  name: text,
  type: oneOf(...PARAM_TYPES),
  required: flag,
  description: optional(text),
  choices: optional(listOf(choice as Shape<string | number>)),
  min: optional(number),
  max: optional(number),
  format: optional(text),
});

const task = object<PlanTask>({
  id: text,
  owner: optional(text),
  description: optional(text),
  kind: optional(oneOf('task', 'shell', 'python', 'dbt', 'sensor', 'waitFor', 'approval', 'workflow', 'activity')),
  policy: optional(count),
  parents: optional(listOf(count)),
  inputs: optional(listOf(input)),
  each: optional(listOf(eachSource)),
  when: optional(listOf(object({ task: count, value: json }))),
  rule: optional(oneOf(...TRIGGER_RULES)),
  allowFailure: flag,
  teardown: flag,
  dependsOnPast: flag,
  isolate: flag,
  batch: optional(wholeFrom(1)),
  maxParallel: optional(wholeFrom(1)),
  produces: optional(texts),
  callbacks: optional(listOf(oneOf('onFailure', 'onRetry', 'onWaiting'))),
  every: optional(duration),
  onTimeout: optional(oneOf('skip')),
  waitFor: optional(
    object({
      dag: (dag): string | string[] => (Array.isArray(dag) ? texts(dag) : text(dag)),
      task: optional(text),
      lookback: optional(duration),
      onChange: optional(oneOf(...ON_CHANGE)),
    }),
  ),
  previous: optional(listOf(object({ name: text, task: text, onChange: oneOf(...ON_CHANGE) }))),
  message: optional(text),
  computesMessage: flag,
  external: optional(object({ type: text, taskQueue: text, heartbeatTimeout: optional(duration), plain: flag })),
  removed: flag,
});

const planFields = object<Plan>({
  format: wholeFrom(1),
  id: text,
  version: text,
  build: optional(text),
  deployedAt: optional(time),
  description: optional(text),
  owner: optional(text),
  tags: texts,
  timezone: text,
  offsets,
  zoneData: optional(text),
  schedule: optional(tickRule),
  onAssets: optional(object({ assets: texts, when: oneOf('all', 'any') })),
  start: optional(time),
  end: optional(time),
  local: optional(object({ start: optional(time), end: optional(time) })),
  catchup: boolean,
  delay: duration,
  maxActiveRuns: wholeFrom(1),
  intervalsPerRun: optional(wholeFrom(1)),
  maxParallel: optional(wholeFrom(1)),
  timeout: optional(duration),
  deadline: optional(duration),
  restate: optional(listOf(duration)),
  callbacks: listOf(oneOf('onFailure', 'onSuccess', 'onWarning', 'onDeadline')),
  params: optional(object({ defaults: optional(json), fields: optional(listOf(paramField)) })),
  pools: listOf(object<Plan['pools'][number]>({ name: text, ...poolSize })),
  policies: listOf(policy),
  tasks: listOf(task),
});

/** Each task's id is its own, and it refers only to tasks before it and to a policy that there is. */
function isWired({ tasks, policies }: Plan): boolean {
  const fits = (
    { kind, waitFor, policy = 0, parents = [], inputs = [], each = [], when = [] }: PlanTask,
    own: number,
  ) =>
    policy < policies.length &&
    (kind === 'waitFor') === (waitFor !== undefined) &&
    parents.every((parent) => parent < own) &&
    [...inputs, ...each, ...when]
      .flatMap((source) => ('task' in source ? source.task : 'tasks' in source ? source.tasks : []))
      .every((source) => source < own);
  return tasks.every(fits) && new Set(tasks.map(({ id }) => id)).size === tasks.length;
}

const currentPlan = where(
  where(planFields, 'a Plan whose tasks fit together', isWired),
  'a Plan that has a start if it has a schedule',
  ({ schedule, start }) => !schedule || start !== undefined,
);

/** Gives it in today's format. One that is too new is a `NewerFormat`, and no mismatch. */
export const plan: Shape<Plan> = (value) => {
  object<Pick<Plan, 'format'>>({ format: wholeFrom(1) })(value);
  try {
    return currentPlan(migratePlan(value as Plan));
  } catch (error) {
    if (error instanceof NewerFormat || error instanceof Mismatch) throw error;
    return mismatch('a Plan');
  }
};

export const deployment = object<Deployment>({
  format: wholeFrom(1),
  project: text,
  plan,
  deployedAt: time,
  earlier: optional(listOf(object({ version: text, at: time }))),
  retired: flag,
});
