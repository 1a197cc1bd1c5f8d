// Checks JSON against a declared type. Each workflow evaluates its modules anew, so a schema library would slow every run.
import { isTooDeep, type Json } from './json.js';
import { LIMITS } from './limits.js';

/**
 * Gives a copy of the value with only the fields that `T` declares, or throws a `Mismatch`.
 * It must describe `T` exactly, so a field or a choice that is added to the type does not compile until it is added here.
 */
export type Shape<T> = ((value: unknown) => T) & { exactly?: (value: T) => void };

export type Fields<T> = { [Key in keyof T]-?: Shape<T[Key]> };

/** It never quotes the value, which may be large or secret. */
export class Mismatch extends Error {
  readonly path: (string | number)[] = [];

  /** `whole` names the value that was checked. */
  describe(whole: string): string {
    const place = this.path.length > 0 ? JSON.stringify(this.path.join('.').slice(0, 80)) : whole;
    return `${place} must be ${this.message}`;
  }
}

export function mismatch(expected: string): never {
  throw new Mismatch(expected);
}

function at<T>(key: string | number, shape: (value: unknown) => T, value: unknown): T {
  try {
    return shape(value);
  } catch (error) {
    if (error instanceof Mismatch) error.path.unshift(key);
    throw error;
  }
}

export const where =
  <T>(shape: Shape<T>, expected: string, holds: (value: T) => boolean): Shape<T> =>
  (value) => {
    const checked = shape(value);
    return holds(checked) ? checked : mismatch(expected);
  };

export const anything: Shape<unknown> = (value) => value;
export const text: Shape<string> = (value) => (typeof value === 'string' ? value : mismatch('text'));
export const boolean: Shape<boolean> = (value) => (typeof value === 'boolean' ? value : mismatch('true or false'));
export const number: Shape<number> = (value) => (Number.isFinite(value) ? (value as number) : mismatch('a number'));

export const wholeFrom = (least: number): Shape<number> =>
  where(number, `a whole number from ${least}`, (value) => Number.isSafeInteger(value) && value >= least);
export const count = wholeFrom(0);

export const oneOf =
  <const T extends string | boolean>(...choices: T[]): Shape<T> =>
  (value) =>
    choices.includes(value as T) ? (value as T) : mismatch(choices.join(' or '));

export const optional =
  <T>(shape: Shape<T>): Shape<T | undefined> =>
  (value) =>
    value === undefined ? undefined : shape(value);

/** A field that is true or left out. */
export const flag = optional(oneOf(true));

export const listOf =
  <T>(shape: Shape<T>): Shape<T[]> =>
  (value) =>
    Array.isArray(value) ? value.map((item, position) => at(position, shape, item)) : mismatch('a list');

const fieldsOf = (value: unknown): Record<string, unknown> =>
  typeof value === 'object' && value && !Array.isArray(value)
    ? (value as Record<string, unknown>)
    : mismatch('an object');

export const recordOf =
  <T>(shape: Shape<T>): Shape<Record<string, T>> =>
  (value) =>
    Object.fromEntries(Object.entries(fieldsOf(value)).map(([key, item]) => [key, at(key, shape, item)]));

export const object =
  <T>(fields: NoInfer<Fields<T>>): Shape<T> =>
  (value) => {
    const [given, copy] = [fieldsOf(value), {} as Record<string, unknown>];
    for (const key in fields) {
      const field = at(key, fields[key], given[key]);
      if (field !== undefined) copy[key] = field;
    }
    return copy as T;
  };

type Member<T, Tag extends keyof T, Kind> = T extends unknown ? (Kind extends T[Tag] ? Omit<T, Tag> : never) : never;

/** For each value of the field `Tag`, the other fields. */
export type Variants<T, Tag extends keyof T> = { [Kind in T[Tag] & string]: Fields<Member<T, Tag, Kind>> };

export const variants =
  <T, Tag extends keyof T & string>(tag: Tag, table: NoInfer<Variants<T, Tag>>): Shape<T> =>
  (value) => {
    const kind = at(tag, oneOf(...Object.keys(table)), fieldsOf(value)[tag]) as T[Tag] & string;
    return { [tag]: kind, ...object<object>(table[kind])(value) } as T;
  };

/** For a union with no tag: the first shape if the value has the field `key`, or else the second. */
export const either =
  <T>(key: string, having: (value: unknown) => NoInfer<T>, lacking: (value: unknown) => NoInfer<T>): Shape<T> =>
  (value) =>
    (fieldsOf(value)[key] === undefined ? lacking : having)(value);

/** Senders keep to the stated limit, and may put such a value inside another. */
const DEEPEST = 2 * LIMITS.jsonDepth;

export const json: Shape<Json> = (value) =>
  value === undefined || isTooDeep(value, DEEPEST) ? mismatch(`JSON, at most ${DEEPEST} levels deep`) : (value as Json);
