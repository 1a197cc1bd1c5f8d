// Turns params into the text of a form's fields, and back.
import { type Json, parseJson } from '../../../base/json.js';
import type { ParamField } from '../../../protocol/param-field.js';

/** By name. A field that is empty gives no param. */
export type Texts = Map<string, string>;

const isObject = (value: Json | undefined): value is Record<string, Json> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Undefined if the field cannot hold the value. */
function textOf({ type, choices = [] }: ParamField, value: Json): string | undefined {
  if (type === 'string') return typeof value === 'string' && /^[^\r\n]+$/.test(value) ? value : undefined;
  const fits = {
    number: typeof value === 'number',
    integer: typeof value === 'number',
    boolean: typeof value === 'boolean',
    choice: choices.some((choice) => choice === value),
    json: true,
  }[type];
  return fits ? JSON.stringify(value) : undefined;
}

/** Undefined if the form would lose any of them. */
export function toTexts(fields: ParamField[], params: Json = {}): Texts | undefined {
  if (!isObject(params)) return undefined;
  const texts: Texts = new Map();
  for (const [name, value] of Object.entries(params)) {
    const field = fields.find((candidate) => candidate.name === name);
    const text = field && textOf(field, value);
    if (text === undefined) return undefined;
    texts.set(name, text);
  }
  return texts;
}

function valueOf({ name, type }: ParamField, text: string): Json {
  if (type === 'string') return text;
  try {
    // A number field also takes `.5` and `007`, which JSON does not.
    return parseJson(
      type === 'number' || type === 'integer'
        ? text.replace(/^(-?)0*(?=\d)/, '$1').replace(/^(-?)\./, (_, sign: string) => `${sign}0.`)
        : text,
    );
  } catch (cause) {
    const fault = cause instanceof RangeError ? cause.message : `It is not ${type === 'json' ? 'JSON' : 'a number'}.`;
    throw new Error(`${name}: ${fault}`, { cause });
  }
}

export function toParams(fields: ParamField[], texts: Texts): Record<string, Json> {
  const given = fields.filter(({ name, type }) => (type === 'string' ? texts.get(name) : texts.get(name)?.trim()));
  return Object.fromEntries(given.map((field) => [field.name, valueOf(field, texts.get(field.name)!)]));
}

/** What each field holds when it is left empty. */
export const defaultOf = (defaults: Json | undefined, name: string): Json | undefined =>
  isObject(defaults) && Object.hasOwn(defaults, name) ? defaults[name] : undefined;
