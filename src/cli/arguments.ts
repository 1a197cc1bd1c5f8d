import { InvalidArgumentError, Option } from 'commander';
import type { DateInput, DateRange } from '../client/types/index.js';
import { TempodagError } from '../base/errors.js';
import { type Json, parseJson } from '../base/json.js';

const DAY = /^(--[a-z-]+=)?\d{4}[-/.]\d\d?[-/.]\d\d?$/;
const TIME = /^\d\d?:\d\d[\d:.,+z-]*$/i;

/** Makes one argument of `2024-10-01 02:00` typed without quotes. No id holds a colon, so nothing else looks like it. */
export function joinDates(words: string[]): string[] {
  const joined: string[] = [];
  for (const word of words) {
    joined.push(TIME.test(word) && DAY.test(joined.at(-1) ?? '') ? `${joined.pop()} ${word}` : word);
  }
  return joined;
}

export function wholeNumber(min: number, max = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    const value = /^\d+$/.test(text.trim()) ? Number(text) : NaN;
    if (value >= min && value <= max) return value;
    const range = max === Number.MAX_SAFE_INTEGER ? `${min} or more` : `from ${min} to ${max}`;
    throw new InvalidArgumentError(`Give a whole number, ${range}.`);
  };
}

export const port = wholeNumber(0, 65_535);

/** An option that takes one of a few words, in any letter case. */
export function choice(flags: string, description: string, choices: readonly string[]): Option {
  return new Option(flags, description).choices(choices).argParser((text) => {
    const word = text.trim().toLowerCase();
    if (choices.includes(word)) return word;
    throw new InvalidArgumentError(`Choose one of ${choices.join(', ')}.`);
  });
}

/** An unset variable in a script arrives as empty text, which must not pass for a name or a path. */
export function filled(text: string): string {
  if (text.trim() === '') throw new InvalidArgumentError('Give a value, or leave the option out.');
  return text.trim();
}

export const repeated = (text: string, earlier: string[] = []): string[] => [...earlier, filled(text)];

/** Commander turns a parsed `null` into empty text, so this stands in for it until `withNulls`. */
const NULL = Symbol('null');

export const json = (text: string): Json | typeof NULL => readJson(text) ?? NULL;

export const withNulls = <Flags extends object>(flags: Flags): Flags =>
  Object.fromEntries(Object.entries(flags).map(([name, value]) => [name, value === NULL ? null : value])) as Flags;

function readJson(text: string): Json {
  try {
    return parseJson(text);
  } catch (error) {
    if (error instanceof RangeError) throw new InvalidArgumentError(error.message);
    const example = `'{"region": "eu"}' or '"eu"'`;
    throw new InvalidArgumentError(`${(error as Error).message}. Write JSON in single quotes, as in ${example}.`);
  }
}

/** Gathers `NAME=JSON` pairs. */
export function namedJson(text: string, earlier: Record<string, Json> = {}): Record<string, Json> {
  const [, name, value] = /^\s*([^=]+?)\s*=(.*)$/s.exec(text) ?? [];
  if (name === undefined || value === undefined)
    throw new InvalidArgumentError(`Write NAME=JSON, as in rows='[1, 2]'.`);
  if (Object.hasOwn(earlier, name)) throw new InvalidArgumentError(`The input "${name}" is given twice.`);
  return { ...earlier, [name]: readJson(value) };
}

/** For the commands that take `DATE | --from DATE --to DATE`. */
export function dateOrRange(
  date: string | undefined,
  { from, to }: { from?: string; to?: string },
): DateInput | DateRange {
  if (date !== undefined && from === undefined && to === undefined) return date;
  if (date === undefined && from !== undefined && to !== undefined) return { from, to };
  throw new TempodagError('bad_input', 'Give either one DATE, or both --from and --to.');
}
