// The values by which tasks refer to each other. Each type names the others, so they share a file.
import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { Json } from '../../base/json.js';
import type { OnChange, TaskKind, TriggerRule } from '../../protocol/plan.js';
import type { Branded } from './brand.js';
import type { Context } from './context.js';
import type { DbtCall } from './dbt-call.js';
import type {
  ApprovalOptions,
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
import type { Secret } from './resources.js';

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

/** `Chained` is true if the source is itself mapped, so that one item can end without a value. */
export interface Each<Item = unknown, Chained extends boolean = boolean> extends Branded<'each'> {
  readonly source: Task | readonly unknown[];
  readonly options: { readonly key?: string | ((item: never, index: number) => string | number) };
  /** For the type checker only. */
  readonly $types?: { item: Item; chained: Chained };
}

export interface When extends Branded<'when'> {
  readonly task: Task;
  readonly value: Json;
}

export interface Params<Value = unknown> extends Branded<'params'> {
  readonly schema: StandardSchemaV1<unknown, Value>;
}

export interface Previous<Value = unknown> extends Branded<'previous'> {
  readonly schema: StandardSchemaV1<unknown, Value>;
  readonly options: { readonly task?: string | Task; readonly onChange?: OnChange };
}

/** What `inputs` may name. */
export type Source = Task | readonly Task[] | Each | Params | Previous | Secret;

export type Sources = Readonly<Record<string, Source>>;

/** What `after` may list. A string is a task's id. */
export type Dependency = Task | readonly Task[] | string | Each | When;

/** The options of any kind of task, with their types erased, as the compiler and the worker read them. */
export interface AnyTaskOptions
  extends
    NodeOptions<Dependency, TriggerRule, boolean>,
    CodeOptions<Sources, StandardSchemaV1>,
    BatchOptions,
    Partial<ProgramOptions>,
    Partial<PythonOptions>,
    Partial<ExternalOptions>,
    HeartbeatOptions,
    PollOptions,
    ApprovalOptions,
    Partial<UpstreamOptions> {
  run?: (context: Context) => unknown;
  dbt?: DbtCall;
}
