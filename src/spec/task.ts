import type { TaskKind, TriggerRule } from '../plan/plan.js';
import { guard, type Branded } from './brand.js';
import type { Context } from './context.js';
import type {
  Accepted,
  Awaitable,
  InputValues,
  MaybeSchema,
  NoSources,
  Produced,
  Sources,
  TaskOf,
} from './inference.js';
import type {
  AnyTaskOptions,
  BatchOptions,
  CodeOptions,
  NodeOptions,
  PollOptions,
  ProgramOptions,
  UpstreamOptions,
  WaitOptions,
} from './options.js';
import type { Dependency } from './sources.js';

/** A step of a DAG, and the handle by which other tasks name it and read its output. */
export interface Task<Output = unknown> extends Branded<'task'> {
  readonly kind: TaskKind;
  readonly id: string;
  readonly options: AnyTaskOptions;
  /** For the type checker only. */
  readonly $output?: { value: Output };
}

/** A task that runs once for each item of a list. */
export interface MappedTask<Item = unknown> extends Task<Item[]> {
  /** For the type checker only. */
  readonly $item: { value: Item };
}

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

/** Runs a program. The output is the last line that it prints, parsed as JSON if `output` is given. */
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
    PollOptions & { run: (context: Context<NoInfer<InputValues<Inputs, Rule, Teardown>>>) => Awaitable<Result> },
): NoInfer<TaskOf<Produced<Schema, Exclude<Result, NotYet>>, Inputs, After>> {
  return define('sensor', options);
}

type UnmappedOptions = Omit<NodeOptions<Exclude<Dependency, Branded<'each'>>>, 'teardown'>;

/**
 * Waits until another DAG's successes cover all of this run's interval.
 * The `id` defaults to `wait_for_<dag>`, or `wait_for_<dag>_<task>`.
 */
export function waitFor(options: Partial<UnmappedOptions> & UpstreamOptions): Task<undefined> {
  const { dag, task, id } = { ...options };
  const name = ['wait_for', typeof dag === 'string' ? dag : dag?.id, task].filter((part) => typeof part === 'string');
  return define('waitFor', { ...options, id: id ?? name.join('_') });
}

/** Waits for a person to approve it, with `tempodag approve` or in the UI. A rejection fails it. */
export function approval(options: UnmappedOptions & WaitOptions): Task<undefined> {
  return define('approval', options);
}
