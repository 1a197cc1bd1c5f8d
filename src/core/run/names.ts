// Finds tasks and items by the names that people type.
import { TempodagError } from '../../base/errors.js';
import { suggest } from '../../base/suggest.js';
import { keyAt, type LiveRun, nameAt } from './live-run.js';
import { WHOLE } from './state.js';
import type { InstanceRef } from './node.js';

const LISTED = 8;

export function splitName(name: string): { id: string; key?: string } {
  const [, id, key] = /^([^[]*)\[(.*)\]$/s.exec(name.trim()) ?? [];
  return id === undefined ? { id: name.trim() } : { id: id.trim(), key };
}

/** Up to a few names, in quotes. */
export function listNames(names: string[], most = LISTED): string {
  const more = names.length > most ? ` and ${names.length - most} more` : '';
  return (
    names
      .slice(0, most)
      .map((name) => `"${name}"`)
      .join(', ') + more
  );
}

export const nameDags = (dag: string | string[]): string =>
  typeof dag === 'string' ? `the DAG "${dag}"` : `each of ${listNames(dag, 3)}`;

/** A letter with an accent has several spellings in Unicode, which look alike. File names often hold the rarer one. */
const fold = (key: string) => key.normalize().trim();
const foldedKeys = new WeakMap<string[], Map<string, number>>();

/** The key as it was typed, or else the only one that looks like it. */
function positionOf(typed: string, keys: string[]): number {
  const exact = keys.indexOf(typed);
  if (exact >= 0) return exact;
  let positions = foldedKeys.get(keys);
  if (!positions) {
    foldedKeys.set(keys, (positions = new Map<string, number>()));
    for (const [position, key] of keys.map(fold).entries()) positions.set(key, positions.has(key) ? -1 : position);
  }
  return positions.get(fold(typed)) ?? -1;
}

export function lookUp(run: LiveRun, name: string): InstanceRef | undefined {
  const { id, key } = splitName(name);
  const node = run.byId.get(id);
  if (!node || key === undefined) return node && { node, item: WHOLE };
  const { items, keys } = node.record;
  const item = keys ? positionOf(key, keys) : /^\d+$/.test(key.trim()) ? Number(key) : -1;
  return items?.[item] && { node, item };
}

function hint(typed: string, candidates: string[], nameOf: (candidate: string) => string): string {
  const close = suggest(typed, candidates);
  return close === undefined ? `It has ${listNames(candidates.map(nameOf))}.` : `Did you mean "${nameOf(close)}"?`;
}

/** Throws `TempodagError('not_found')`, with a suggestion, if there is no such task or item. */
export function findInstance(run: LiveRun, name: string): InstanceRef {
  const ref = lookUp(run, name);
  if (ref) return ref;
  const { id, key = '' } = splitName(name);
  const node = run.byId.get(id);
  if (!node) {
    const advice = hint(id, [...run.byId.keys()], (candidate) => candidate);
    throw new TempodagError('not_found', `The DAG "${run.pass.plan.id}" has no task "${id}". ${advice}`);
  }
  const keys = node.record.items?.map((_, item) => keyAt(node, item)) ?? [];
  const alike = keys.filter((candidate) => fold(candidate) === fold(key));
  if (alike.length > 1) {
    const fix = 'They differ only in spacing or in how Unicode spells a letter, so copy one from `tempodag status`.';
    throw new TempodagError('bad_input', `The task "${id}" has ${alike.length} items that look like "${key}". ${fix}`);
  }
  const none = `It ${node.spec.each ? 'has no items in this run' : 'is not mapped'}, so name it as "${nameAt(node, WHOLE)}".`;
  const advice = keys.length > 0 ? hint(key, keys, (candidate) => `${id}[${candidate}]`) : none;
  throw new TempodagError('not_found', `The task "${id}" has no item "${key}". ${advice}`);
}
