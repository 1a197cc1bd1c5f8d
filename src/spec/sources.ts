import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { Json } from '../plan/json.js';
import { guard, type Branded } from './brand.js';
import type { Secret } from './resources.js';
import type { MappedTask, Task } from './task.js';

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

/** What `inputs` may name. */
export type Source = Task | readonly Task[] | Each | Params | Secret;

/** What `after` may list. A string is a task's id. */
export type Dependency = Task | readonly Task[] | string | Each | When;

type KeyProperty<Item> = Item extends object
  ? { [Name in keyof Item & string]: Item[Name] extends string | number ? Name : never }[keyof Item & string]
  : never;

export interface EachOptions<Item> {
  /** Names the items, as in `match[acme]`: a property of the element, or a function of it. Default: the index. */
  key?: KeyProperty<Item> | ((item: Item, index: number) => string | number);
}

/**
 * Runs the task once for each element of a list, and makes its output the array of results.
 * Over a mapped task it goes item by item, without waiting for the other items. Several in one task are zipped.
 */
export function each<Item>(source: MappedTask<Item>, options?: NoInfer<EachOptions<Item>>): Each<Item, true>;
export function each<const Item>(
  source: Task<readonly Item[]> | readonly Item[],
  options?: NoInfer<EachOptions<Item>>,
): Each<Item, false>;
export function each(source: Each['source'], options: Each['options'] = {}): Each {
  return { $tempodag: 'each', source, options };
}

type Choice<Output> = unknown extends Output
  ? Json
  : Output extends readonly (infer Element)[]
    ? Element
    : Exclude<Output, undefined | void>;

/** In `after`: skips the task if `task` succeeded and its output is not `value` or, as a list, does not hold it. */
export function when<Output>(task: Task<Output>, value: NoInfer<Choice<Output>>): When {
  return { $tempodag: 'when', task, value: value as Json };
}

/** In `inputs`: the run's params, checked against `schema` before the run starts, with the schema's defaults. */
export function params<const Schema extends StandardSchemaV1>(
  schema: Schema,
): Params<StandardSchemaV1.InferOutput<Schema>> {
  return { $tempodag: 'params', schema };
}

export const isEach = guard<Each>('each');
export const isWhen = guard<When>('when');
export const isParams = guard<Params>('params');
