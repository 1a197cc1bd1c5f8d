import type { Json } from '../../base/json.js';
import type { TaskKind, TriggerRule } from '../../protocol/plan.js';
import type { Approval } from '../../protocol/report.js';
import { type Branded, guard } from './brand.js';
import type { Context } from './context.js';
import type { AnyTaskOptions, Dependency, Source, Sources, Task } from './handles.js';
import type { Accepted, InputValues, MaybeSchema, NoSources, Produced, TaskOf } from './inference.js';
import type {
  ApprovalOptions,
  Awaitable,
  BatchOptions,
  CodeOptions,
  ExternalOptions,
  HeartbeatOptions,
  NodeOptions,
  PollOptions,
  ProgramOptions,
  PythonOptions,
  UpstreamOptions,
} from './options.js';

export const isTask = guard<Task>('task');

// Nothing is checked here: the compiler reports all faults at once, with their file and DAG.
function define<Defined extends Task>(kind: TaskKind, given: object): Defined {
  const options = { ...given } as AnyTaskOptions;
  return { $tempodag: 'task', kind, id: options.id, options } as Defined;
}

/** Runs a function. What it returns must be JSON, or nothing. */
export function task<
  Result extends Accepted<Schema>,
  const Inputs extends Sources = NoSources,
  const Schema extends MaybeSchema = undefined,
  After extends Dependency = never,
  Rule extends TriggerRule = 'all_success',
  Teardown extends boolean = false,
>(
  options: NodeOptions<After, Rule, Teardown> &
    CodeOptions<Inputs, Schema> &
    BatchOptions & { run: (context: Context<NoInfer<InputValues<Inputs, Rule, Teardown>>>) => Awaitable<Result> },
): NoInfer<TaskOf<Produced<Schema, Result>, Inputs, After>> {
  return define('task', options);
}

/** Runs a program. The output is the JSON that it writes to `TEMPODAG_OUTPUT`, or else the last line that it prints. */
export function shell<
  const Inputs extends Sources = NoSources,
  const Schema extends MaybeSchema = undefined,
  After extends Dependency = never,
  Rule extends TriggerRule = 'all_success',
  Teardown extends boolean = false,
>(
  options: NodeOptions<After, Rule, Teardown> &
    CodeOptions<Inputs, Schema> &
    BatchOptions &
    ProgramOptions<Context<NoInfer<InputValues<Inputs, Rule, Teardown>>>>,
): NoInfer<TaskOf<Produced<Schema, string>, Inputs, After>> {
  return define('shell', options);
}

/** Calls a Python function, plain or async, with the inputs as keyword arguments. Its result is the output. */
export function python<
  const Inputs extends Sources = NoSources,
  const Schema extends MaybeSchema = undefined,
  After extends Dependency = never,
  Rule extends TriggerRule = 'all_success',
  Teardown extends boolean = false,
>(
  options: NodeOptions<After, Rule, Teardown> &
    CodeOptions<Inputs, Schema> &
    BatchOptions &
    PythonOptions<Context<NoInfer<InputValues<Inputs, Rule, Teardown>>>>,
): NoInfer<TaskOf<Produced<Schema, Json | undefined>, Inputs, After>> {
  return define('python', options);
}

type ExternalSources = Readonly<Record<string, Exclude<Source, Branded<'secret'>>>>;

/** Runs another application's Temporal workflow as a child, holding no worker. Its result is the output. */
export function workflow<
  const Inputs extends ExternalSources = NoSources,
  const Schema extends MaybeSchema = undefined,
  After extends Dependency = never,
  Rule extends TriggerRule = 'all_success',
  Teardown extends boolean = false,
>(
  options: NodeOptions<After, Rule, Teardown> &
    Omit<CodeOptions<Inputs, Schema>, 'isolate'> &
    ExternalOptions<Context<NoInfer<InputValues<Inputs, Rule, Teardown>>>>,
): NoInfer<TaskOf<Produced<Schema, Json | undefined>, Inputs, After>> {
  return define('workflow', options);
}

/** Runs another application's Temporal activity, holding none of our workers. Its result is the output. */
export function activity<
  const Inputs extends ExternalSources = NoSources,
  const Schema extends MaybeSchema = undefined,
  After extends Dependency = never,
  Rule extends TriggerRule = 'all_success',
  Teardown extends boolean = false,
>(
  options: NodeOptions<After, Rule, Teardown> &
    Omit<CodeOptions<Inputs, Schema>, 'isolate'> &
    HeartbeatOptions &
    ExternalOptions<Context<NoInfer<InputValues<Inputs, Rule, Teardown>>>>,
): NoInfer<TaskOf<Produced<Schema, Json | undefined>, Inputs, After>> {
  return define('activity', options);
}

type NotYet = false | null | undefined | void;

/** Calls `run` until it returns something other than `false`, `null` or `undefined`, holding no slot in between. */
export function sensor<
  Result extends Accepted<Schema> | NotYet,
  const Inputs extends Sources = NoSources,
  const Schema extends MaybeSchema = undefined,
  After extends Dependency = never,
  Rule extends TriggerRule = 'all_success',
  Teardown extends boolean = false,
>(
  options: NodeOptions<After, Rule, Teardown> &
    CodeOptions<Inputs, Schema> &
    Pick<BatchOptions, 'maxParallel'> &
    PollOptions & { run: (context: Context<NoInfer<InputValues<Inputs, Rule, Teardown>>>) => Awaitable<Result> },
): NoInfer<TaskOf<Produced<Schema, Exclude<Result, NotYet>>, Inputs, After>> {
  return define('sensor', options);
}

type UnmappedOptions = Omit<NodeOptions<Exclude<Dependency, Branded<'each'>>, TriggerRule, boolean>, 'teardown'>;

/**
 * Waits until another DAG's successes cover all of this run's interval.
 * The `id` defaults to `wait_for_<dag>`, or `wait_for_<dag>_<task>`. For a list, `all` stands for the DAG.
 */
export function waitFor(options: Partial<UnmappedOptions> & UpstreamOptions): Task<undefined> {
  const { dag, task, id } = { ...options };
  const idOf = (named: unknown) => (typeof named === 'object' ? (named as { id?: unknown } | null)?.id : named);
  const name = ['wait_for', Array.isArray(dag) ? 'all' : idOf(dag), idOf(task)].filter(
    (part) => typeof part === 'string',
  );
  return define('waitFor', { ...options, id: id ?? name.join('_') });
}

/** Waits for a person to approve it, with `tempodag approve` or in the UI. A rejection fails it. */
export function approval<
  const Inputs extends Readonly<Record<string, Exclude<Source, Branded<'each' | 'previous'>>>> = NoSources,
  Rule extends TriggerRule = 'all_success',
>(
  options: Omit<UnmappedOptions, 'rule'> & { rule?: Rule; inputs?: Inputs } & ApprovalOptions<
      Context<NoInfer<InputValues<Inputs, Rule, false>>>
    >,
): Task<Approval> {
  return define('approval', options);
}
