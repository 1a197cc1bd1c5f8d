// How types flow along the edges of a DAG. Nothing here exists at run time.
import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { TriggerRule } from '../../protocol/plan.js';
import type { Dependency, Each, MappedTask, Params, Previous, Task } from './handles.js';
import type { Secret } from './resources.js';

export type NoSources = Record<never, never>;
export type MaybeSchema = StandardSchemaV1 | undefined;

/** Only under `all_success`, and outside a teardown, is every parent known to have left an output. */
type Missing<Rule extends TriggerRule, Teardown extends boolean> = [Rule, Teardown] extends ['all_success', false]
  ? never
  : undefined;

type OutputOf<Producer, Gap> =
  Producer extends MappedTask<infer Item>
    ? (Item | Gap)[] | Gap
    : Producer extends Task<infer Output>
      ? Output | Gap
      : never;

type ValueOf<From, Gap> = From extends Task
  ? OutputOf<From, Gap>
  : From extends readonly Task[]
    ? { -readonly [Position in keyof From]: OutputOf<From[Position], Gap> }
    : From extends Each<infer Item, infer Chained>
      ? Item | (Chained extends true ? Gap : never)
      : From extends Params<infer Value>
        ? Value
        : From extends Previous<infer Value>
          ? Value | undefined
          : From extends Secret
            ? string
            : never;

/** The `inputs` of the context. */
export type InputValues<Inputs, Rule extends TriggerRule, Teardown extends boolean> = {
  -readonly [Name in keyof Inputs]: ValueOf<Inputs[Name], Missing<Rule, Teardown>>;
} & {};

type Widened<Value> = Value extends string
  ? string
  : Value extends number
    ? number
    : Value extends boolean
      ? boolean
      : Value extends readonly (infer Element)[]
        ? readonly Widened<Element>[]
        : Value extends object
          ? { [Key in keyof Value]: Widened<Value[Key]> }
          : Value;

/**
 * What a function must return to meet the schema. TypeScript has widened `{ status: 'ok' }` to a string by the time it
 * knows the schema, so the values of enums and literals are checked only when the task runs.
 */
export type Accepted<Schema> = Schema extends StandardSchemaV1 ? Widened<StandardSchemaV1.InferInput<Schema>> : unknown;

/** What consumers get: the schema's output if there is one, or else `Result`. */
export type Produced<Schema, Result> = Schema extends StandardSchemaV1 ? StandardSchemaV1.InferOutput<Schema> : Result;

/** A task is mapped if `each` is among its inputs or in its `after`. */
export type TaskOf<Output, Inputs, After extends Dependency> = [Extract<Inputs[keyof Inputs] | After, Each>] extends [
  never,
]
  ? Task<Output>
  : MappedTask<Output>;
