import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { Json } from '../../base/json.js';
import { guard } from './brand.js';
import type { Each, MappedTask, Params, Previous, Task, When } from './handles.js';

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

/**
 * In `inputs`: the output of this task, or of `task`, in the latest earlier date where it succeeded, checked against
 * `schema`. It is `undefined` if there is no such date. If that output changes, the run is flagged by default.
 */
export function previous<const Schema extends StandardSchemaV1>(
  schema: Schema,
  options: Previous['options'] = {},
): Previous<StandardSchemaV1.InferOutput<Schema>> {
  return { $tempodag: 'previous', schema, options };
}

export const isPrevious = guard<Previous>('previous');
export const isEach = guard<Each>('each');
export const isWhen = guard<When>('when');
export const isParams = guard<Params>('params');
