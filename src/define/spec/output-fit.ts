// Whether an output that other code stored is one that this code's consumers were written for.
import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { Origin } from '../../protocol/fit.js';
import { formatIssue } from './issues.js';

type Issue = StandardSchemaV1.Issue;

const typeOf = (value: unknown) => (value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value);

/** Consumers get what was stored, so a default or a coercion that the schema would apply is something missing. */
function firstGap(stored: unknown, parsed: unknown, path: PropertyKey[] = []): Issue | undefined {
  if (parsed === undefined) return undefined;
  if (typeOf(stored) !== typeOf(parsed)) return { path, message: `expected ${typeOf(parsed)}, got ${typeOf(stored)}` };
  if (typeof parsed !== 'object' || parsed === null) return undefined;
  for (const [key, inner] of Array.isArray(parsed) ? parsed.entries() : Object.entries(parsed)) {
    const gap = firstGap(Reflect.get(stored as object, key), inner, [...path, key]);
    if (gap) return gap;
  }
  return undefined;
}

async function issuesOf(schema: StandardSchemaV1, stored: unknown): Promise<readonly Issue[]> {
  try {
    const result = await schema['~standard'].validate(structuredClone(stored));
    return result.issues ?? [firstGap(stored, result.value) ?? []].flat();
  } catch (error) {
    return [{ message: error instanceof Error ? error.message : String(error) }];
  }
}

const fingerprints = new WeakMap<StandardSchemaV1, string>();

/** Of all that can be seen of a schema, with the source text of its functions. */
function fingerprintOf(schema: StandardSchemaV1): string {
  if (fingerprints.has(schema)) return fingerprints.get(schema)!;
  const hash = createHash('sha256');
  const seen = new Set<unknown>([schema]);
  for (const value of seen) {
    for (const [name, inner] of Object.entries(value as object) as [string, unknown][]) {
      const isNested = typeof inner === 'object' && inner !== null && !(inner instanceof RegExp);
      hash.update(`${name}=${isNested ? '{}' : String(inner)};`);
      if (isNested) seen.add(inner);
    }
  }
  return fingerprints.set(schema, hash.digest('hex').slice(0, 12)).get(schema)!;
}

/** Set if the schema made `parsed` of `returned`, and would not accept it again: only its fingerprint can vouch for it. */
export async function conversionOf(
  schema: StandardSchemaV1,
  returned: unknown,
  parsed: unknown,
): Promise<string | undefined> {
  if (isDeepStrictEqual(returned, parsed) || (await issuesOf(schema, parsed)).length === 0) return undefined;
  return fingerprintOf(schema);
}

/** A schema that converts can say so only by failing to describe its output. */
function saysItConverts(schema: StandardSchemaV1): boolean {
  const { jsonSchema } = schema['~standard'] as { jsonSchema?: { output(options: { target: string }): unknown } };
  try {
    jsonSchema?.output({ target: 'draft-2020-12' });
    return false;
  } catch {
    return true;
  }
}

export interface StoredOutput {
  /** Null if format 1 stored it. */
  origin: Origin | null;
  /** The output of a task, or of each of its items. One that is missing is not judged. */
  values: unknown[];
  /** They are elements of the list that the task gave, and not whole outputs. */
  elements?: boolean;
}

/** What a task's schema finds wrong with its stored output, if anything. */
export async function storedFault(
  schema: StandardSchemaV1,
  { origin, values, elements }: StoredOutput,
): Promise<string | undefined> {
  if (origin ? origin.conversion && origin.conversion === fingerprintOf(schema) : saysItConverts(schema)) return;
  for (const value of values) {
    if (value === undefined) continue;
    const issues = await issuesOf(schema, elements ? [value] : value);
    // What is said of the list itself, such as its length, is not about this element.
    const issue = issues.find(({ path }) => !elements || path?.length);
    if (issue) return formatIssue('output', issue);
  }
  return undefined;
}
