import type { StandardSchemaV1 } from '@standard-schema/spec';
import { formatIssue } from '../define/spec/issues.js';
import { Rejection } from './rejection.js';

const SHOWN_ISSUES = 5;
const BREAKS = {
  output: 'The output breaks its schema',
  params: 'The params break their schema',
  previous: "The earlier date's output breaks the schema of previous()",
};

/** What the schema makes of `value`. If it has issues, this throws them with their paths below `root`. */
export async function parseWith(schema: StandardSchemaV1, value: unknown, root: keyof typeof BREAKS): Promise<unknown> {
  const result = await schema['~standard'].validate(value);
  if (!result.issues) return result.value;
  const shown = result.issues.slice(0, SHOWN_ISSUES).map((issue) => formatIssue(root, issue));
  const more = result.issues.length - shown.length;

  throw new Rejection(`${BREAKS[root]}. ${shown.join('; ')}${more > 0 ? `; and ${more} more` : ''}`, {
    name: 'SchemaError',
  });
}
