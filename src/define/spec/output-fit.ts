// Whether an output that other code stored is one that this code's consumers were written for.
import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { Origin } from '../../protocol/fit.js';
import { formatIssue } from './issues.js';
import { findUnread } from './unread-names.js';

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

/** All that can be seen of a schema, with the source text of its functions. */
interface Sight {
  fingerprint: string;
  words: Set<string>;
}

const sights = new WeakMap<StandardSchemaV1, Sight>();

function sightOf(schema: StandardSchemaV1): Sight {
  if (sights.has(schema)) return sights.get(schema)!;
  let text = '';
  const seen = new Set<unknown>([schema]);
  for (const value of seen) {
    for (const [name, inner] of Object.entries(value as object) as [string, unknown][]) {
      const isNested = typeof inner === 'object' && inner !== null && !(inner instanceof RegExp);
      text += `${name}=${isNested ? '{}' : String(inner)};`;
      if (isNested) seen.add(inner);
    }
  }
  const fingerprint = createHash('sha256').update(text).digest('hex').slice(0, 12);
  return sights.set(schema, { fingerprint, words: new Set(wordsIn(text)) }).get(schema)!;
}

const wordsIn = (text: string): string[] => text.match(/[\p{L}\p{N}_$]+/gu) ?? [];

function hasOnlyFields(words: Set<string>, value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return true;
  const isSpelt =
    Array.isArray(value) ||
    Object.keys(value)
      .flatMap(wordsIn)
      .every((word) => words.has(word));
  return isSpelt && Object.values(value).every((inner) => hasOnlyFields(words, inner));
}

/** Stands for a fingerprint where fields come from code that the schema calls, which can change unseen. */
const UNSEEN = 'unseen';

/** Set if the schema made `parsed` of `returned`, and would not accept it again: only its fingerprint can vouch for it. */
export async function conversionOf(
  schema: StandardSchemaV1,
  returned: unknown,
  parsed: unknown,
): Promise<string | undefined> {
  if (isDeepStrictEqual(returned, parsed) || (await issuesOf(schema, parsed)).length === 0) return undefined;
  const { fingerprint, words } = sightOf(schema);
  return hasOnlyFields(words, parsed) ? fingerprint : UNSEEN;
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
  if (origin ? origin.conversion && origin.conversion === sightOf(schema).fingerprint : saysItConverts(schema)) return;
  if (origin?.conversion === UNSEEN && saysItConverts(schema))
    return 'output: its transform makes fields that the schema does not name; add .pipe(schema) to name them';
  for (const value of values) {
    if (value === undefined) continue;
    const issues = await issuesOf(schema, elements ? [value] : value);
    // What is said of the list itself, such as its length, is not about this element.
    const issue = issues.find(({ path }) => !elements || path?.length);
    if (issue) return formatIssue('output', issue);
    // An optional field that was renamed would read as absent.
    const [unread] = await findUnread([schema], elements ? [value] : value, 'output');
    if (unread) return unread;
  }
  return undefined;
}
