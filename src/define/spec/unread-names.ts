// Most schemas drop a name that they do not know, so one that is misspelt or renamed would quietly give the default.
import { isDeepStrictEqual } from 'node:util';
import type { StandardSchemaV1 } from '@standard-schema/spec';
import { formatPath } from './issues.js';
import { suggest } from '../../base/suggest.js';
import { isKeyed } from '../../base/json.js';

type Path = (string | number)[];

/** Each suspect may cost another validation. */
const MOST_SUSPECTS = 20;
const MOST_OFFERED = 5;

/**
 * Validates `input`, less the name at `omitted`, and notes the names that the schemas look for in each object.
 * A Standard Schema does not list its names, so this is the one way to learn them from any library.
 */
async function observe(schemas: StandardSchemaV1[], input: unknown, omitted?: Path) {
  const objects = new Map<string, { path: Path; given: Set<string>; sought: Set<string>; listed?: true }>();
  function watched(value: unknown, path: Path): unknown {
    if (Array.isArray(value)) return value.map((element, index) => watched(element, [...path, index]));
    if (!isKeyed(value)) return value;
    const given = Object.keys(value).filter((name) => !omitted || !isDeepStrictEqual([...path, name], omitted));
    const id = JSON.stringify(path);
    if (!objects.has(id)) objects.set(id, { path, given: new Set(given), sought: new Set() });
    const note = (name: string | symbol) => typeof name === 'string' && objects.get(id)!.sought.add(name);
    return new Proxy(Object.fromEntries(given.map((name) => [name, watched(value[name], [...path, name])])), {
      get: (target, name) => (note(name), Reflect.get(target, name)),
      ownKeys: (target) => ((objects.get(id)!.listed = true), Reflect.ownKeys(target)),
      has: (target, name) => (note(name), Reflect.has(target, name)),
    });
  }

  const values: unknown[] = [];
  try {
    for (const schema of schemas) {
      const result = await schema['~standard'].validate(watched(input, []));
      if (result.issues) return undefined;
      values.push(result.value);
    }
  } catch {
    return undefined;
  }
  /** The names at `path` in what the schemas made. */
  const made = (path: Path) =>
    values
      .map((value) => path.reduce((inner, step) => Object(inner)[step], value))
      .flatMap((value) => (isKeyed(value) ? Object.keys(value) : []));
  return { objects, values, made };
}

/** The names that the schemas look for when they are given no params. A transform may give others. */
export async function namesSought(schemas: StandardSchemaV1[]): Promise<Set<string>> {
  return (await observe(schemas, {}))?.objects.get('[]')?.sought ?? new Set();
}

/** The language itself asks any object for these. */
const isBuiltIn = (name: string) => name === 'then' || name === 'toJSON' || name in Object.prototype;

/** A fault for each name that has no effect, beside one that was left out. The schemas must accept `input`. */
export async function findUnread(schemas: StandardSchemaV1[], input: unknown, root: string): Promise<string[]> {
  const whole = await observe(schemas, input);
  if (!whole) return [];
  const suspects = [...whole.objects].flatMap(([id, { path, given, sought, listed }]) => {
    const made = new Set(whole.made(path));
    const leftOut = [...sought, ...made].filter((name) => !given.has(name) && !isBuiltIn(name));
    const unused = leftOut.length > 0 ? [...given].filter((name) => !sought.has(name) || !made.has(name)) : [];
    return unused.map((name) => ({ id, path: [...path, name], name, leftOut, read: listed ?? sought.has(name) }));
  });

  const faults: string[] = [];
  const surestFirst = suspects.sort((a, b) => Number(a.read) - Number(b.read));
  for (const { id, path, name, leftOut, read } of surestFirst.slice(0, MOST_SUSPECTS)) {
    // A schema that copies its input reads every name, so only leaving one out shows whether it counts.
    if (read) {
      const without = await observe(schemas, input, path);
      if (without?.objects.get(id)?.sought.has(name) || !isDeepStrictEqual(without?.values, whole.values)) continue;
    }
    const near = suggest(name, leftOut);
    const names = near === undefined ? [...new Set(leftOut)].slice(0, MOST_OFFERED) : [near];
    faults.push(`${formatPath(root, path)}: no schema has this name; did you mean "${names.join('" or "')}"?`);
  }
  return faults;
}
