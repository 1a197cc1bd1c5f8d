// The fields of a form for params. They leave out defaults, since one that is made anew each time would change the version.
import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import type { ParamField } from '../../protocol/param-field.js';
import { isRecord } from './readers.js';

/** The Plan goes into every run, so a larger form is left to raw JSON. */
const MOST_BYTES = 8 * 1024;
const DESCRIPTION_CHARACTERS = 200;

type Described = Record<string, unknown>;

/** Undefined if the schema cannot be given as JSON Schema, or is not that of an object with known names. */
export function describeObject(schema: StandardSchemaV1): { properties: Described; required?: unknown } | undefined {
  try {
    const { jsonSchema } = schema['~standard'] as unknown as StandardJSONSchemaV1.Props;
    const { properties, required } = jsonSchema.input({ target: 'draft-2020-12' });
    return isRecord(properties) ? { properties, required } : undefined;
  } catch {
    return undefined;
  }
}

const isChoice = (value: unknown) => typeof value === 'string' || typeof value === 'number';
const textOf = (value: unknown) => (typeof value === 'string' ? value : undefined);
/** Zod bounds every whole number by the safe range, which tells a person nothing. */
const boundOf = (value: unknown) =>
  typeof value === 'number' && Math.abs(value) < Number.MAX_SAFE_INTEGER ? value : undefined;

function kindOf({ type, enum: choices, minimum, maximum, format }: Described): Omit<ParamField, 'name'> {
  if (Array.isArray(choices) && choices.every(isChoice)) return { type: 'choice', choices };
  if (type === 'number' || type === 'integer') return { type, min: boundOf(minimum), max: boundOf(maximum) };
  if (type === 'string') return { type, format: textOf(format) };
  return { type: type === 'boolean' ? type : 'json' };
}

/** Undefined unless every schema can be described, since a form must not hide a param. */
export function paramFields(schemas: StandardSchemaV1[]): ParamField[] | undefined {
  const fields = new Map<string, ParamField>();
  for (const described of schemas.map(describeObject)) {
    if (!described) return undefined;
    for (const [name, given] of Object.entries(described.properties)) {
      const property = isRecord(given) ? given : {};
      const description = textOf(property.description)?.slice(0, DESCRIPTION_CHARACTERS).toWellFormed();
      const field = fields.get(name) ?? { name, ...kindOf(property), description };
      if (Array.isArray(described.required) && described.required.includes(name)) field.required = true;
      fields.set(name, field);
    }
  }
  const all = [...fields.values()];
  return all.length > 0 && JSON.stringify(all).length <= MOST_BYTES ? all : undefined;
}
