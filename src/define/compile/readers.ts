import { inspect } from 'node:util';
import type { StandardSchemaV1 } from '@standard-schema/spec';
import { TempodagError } from '../../base/errors.js';
import { brandOf } from '../spec/brand.js';
import { isAsset, isSecret, isWebhook, type Secret } from '../spec/resources.js';
import type { DurationInput } from '../spec/schedules.js';
import { parseDuration } from '../../timetable/duration.js';
import { didYouMean } from './fault.js';
import { isKeyed } from '../../base/json.js';

/** Checks one value and gives its form in the Plan, or throws a `TempodagError` of two sentences: cause and fix. */
export type Reader<Value> = (value: unknown) => Value;

export function isRecord(value: unknown): value is Record<string, unknown> {
  return isKeyed(value) && brandOf(value) === undefined;
}

/** A value as a message names it. What is inside an object stays out, as it could be secret. */
export function describe(value: unknown): string {
  const brand = brandOf(value);
  if (brand === 'task' || brand === 'dag')
    return `the ${brand === 'dag' ? 'DAG' : brand} "${(value as { id: string }).id}"`;
  if (brand) return brand === 'schedule' ? 'a schedule' : `${brand}(...)`;
  // A hook's address is often its password, and a database's holds one.
  if (typeof value === 'string' && value.includes('://')) return 'a URL';
  if (typeof value === 'string') return JSON.stringify(value.length > 60 ? `${value.slice(0, 60)}...` : value);
  if (typeof value === 'function') return 'a function';
  if (Array.isArray(value)) return 'an array';
  if (value instanceof Promise) return 'a promise';
  return typeof value === 'object' && value !== null ? 'an object' : inspect(value);
}

export function refuse(value: unknown, wanted: string, fix: string): never {
  throw new TempodagError('bad_input', `${describe(value)} is not ${wanted}. ${fix}`);
}

export const text: Reader<string> = (value) =>
  typeof value === 'string' ? value : refuse(value, 'a string', 'Put it in quotes.');

export const flag: Reader<boolean> = (value) =>
  typeof value === 'boolean' ? value : refuse(value, 'a boolean', 'Use true or false, without quotes.');

export const code: Reader<unknown> = (value) =>
  typeof value === 'function' ? value : refuse(value, 'a function', 'Pass the function itself, without calling it.');

export function integer(least = -Infinity): Reader<number> {
  const wanted = least === -Infinity ? 'a whole number' : `a whole number of ${least} or more`;
  return (value) =>
    Number.isSafeInteger(value) && (value as number) >= least
      ? (value as number)
      : refuse(value, wanted, `Use one, such as ${Math.max(least, 0) + 2}, without quotes.`);
}

export function oneOf<Choice extends string>(choices: readonly Choice[]): Reader<Choice> {
  const list = `one of ${choices.join(', ')}`;
  return (value) =>
    choices.find((choice) => typeof value === 'string' && choice === value.trim().toLowerCase()) ??
    refuse(value, list, (typeof value === 'string' && didYouMean(value, choices)) || 'Use one of these.');
}

export const duration: Reader<number> = (value) =>
  typeof value === 'string' || typeof value === 'number' || (isRecord(value) && value.isLuxonDuration)
    ? parseDuration(value as DurationInput)
    : refuse(value, 'a duration', "Write it like '90s', '5m', '1h30m' or '2 hours'.");

export const positiveDuration: Reader<number> = (value) =>
  duration(value) || refuse(value, 'longer than zero', 'Use a longer duration, or leave the option out.');

function matching(pattern: RegExp, wanted: string, fix: string): Reader<string> {
  return (value) => (typeof value === 'string' && pattern.test(value) ? value : refuse(value, wanted, fix));
}

// Ids become parts of paths and URLs, where dots alone mean something else.
export const id = matching(
  /^(?!\.+$)[\w.-]{1,200}$/,
  'a valid id',
  'Use up to 200 of A-Z, a-z, 0-9, "_", "-" and ".".',
);

export const name = matching(
  /^(?!\s)[^\p{Cc}\p{Cs}]{1,200}(?<!\s)$/u,
  'a valid name',
  'Use 1 to 200 characters on one line, with no space at either end.',
);

/** The name is not quoted, as the usual slip is to give the secret's value in its place. */
export function checkSecret({ name }: Secret): void {
  if (typeof name === 'string' && /^[A-Za-z_]\w*$/.test(name)) return;
  const fix = `Use letters, digits and "_", as in secret('API_TOKEN').`;
  throw new TempodagError('bad_input', `what secret() is given is not a variable's name. ${fix}`);
}

export const assetName: Reader<string> = (value) =>
  isAsset(value) ? name(value.name) : refuse(value, 'an asset', "Write asset('warehouse/orders').");

export const schema: Reader<StandardSchemaV1> = (value) =>
  typeof (value as StandardSchemaV1 | null)?.['~standard']?.validate === 'function'
    ? (value as StandardSchemaV1)
    : refuse(value, 'a Standard Schema', 'Use a schema from zod, valibot or arktype, such as z.object({ ... }).');

export const callback: Reader<unknown> = (value) => {
  if (typeof value === 'function') return value;
  if (!isWebhook(value)) return refuse(value, 'a callback', 'Use a function, or webhook(url).');
  if (isSecret(value.url)) checkSecret(value.url);
  else if (
    typeof value.url !== 'string' ||
    !URL.canParse(value.url) ||
    !/^https?:$/.test(new URL(value.url).protocol)
  ) {
    throw new TempodagError('bad_input', "the webhook has no http or https address. Give it one, or secret('NAME').");
  }
  const { options = {} } = value;
  if (!isRecord(options) || Object.keys(options).some((name) => name !== 'body')) {
    throw new TempodagError('bad_input', "the webhook's only option is `body`. Write webhook(url, { body }).");
  }
  if (options.body !== undefined && typeof options.body !== 'function') {
    const cause = `the webhook's \`body\` is ${describe(options.body)}`;
    throw new TempodagError('bad_input', `${cause}. Give a function of the alert that returns what to post.`);
  }
  return value;
};
