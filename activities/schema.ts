import type { StandardSchemaV1 } from '@standard-schema/spec';
import { Rejection } from './rejection.js';

const SHOWN_ISSUES = 5;

/** A path as code would write it, such as `output.rows[3].id`. */
export function formatPath(root: string, path: readonly PropertyKey[]): string {
  const step = (key: PropertyKey) => {
    if (typeof key !== 'string') return `[${String(key)}]`;
    return /^[A-Za-z_$][\w$]*$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
  };
  return root + path.map(step).join('');
}

/** What the schema makes of `value`. If it has issues, this throws them with their paths below `root`. */
export async function parseWith(schema: StandardSchemaV1, value: unknown, root: 'output' | 'params'): Promise<unknown> {
  const result = await schema['~standard'].validate(value);
  if (!result.issues) return result.value;
  const shown = result.issues.slice(0, SHOWN_ISSUES).map(({ path = [], message }) => {
    const keys = Array.from(path, (segment) => (typeof segment === 'object' ? segment.key : segment));
    return `${formatPath(root, keys)}: ${message}`;
  });
  const more = result.issues.length - shown.length;
  const subject = root === 'output' ? 'The output breaks its schema' : 'The params break their schema';
  throw new Rejection(`${subject}. ${shown.join('; ')}${more > 0 ? `; and ${more} more` : ''}`, {
    name: 'SchemaError',
  });
}
