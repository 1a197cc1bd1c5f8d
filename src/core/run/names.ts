// Finds tasks and items by the names that people type.
import { TempodagError } from '../../base/errors.js';
import { suggest } from '../../base/suggest.js';
import { keyAt, nameAt, type LiveRun } from './live-run.js';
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

export function lookUp(run: LiveRun, name: string): InstanceRef | undefined {
  const { id, key } = splitName(name);
  const node = run.byId.get(id);
  if (!node || key === undefined) return node && { node, item: WHOLE };
  const { items, keys } = node.record;
  const item = keys ? keys.indexOf(key) : /^\d+$/.test(key) ? Number(key) : -1;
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
  const none = `It ${node.spec.each ? 'has no items in this run' : 'is not mapped'}, so name it as "${nameAt(node, WHOLE)}".`;
  const advice = keys.length > 0 ? hint(key, keys, (candidate) => `${id}[${candidate}]`) : none;
  throw new TempodagError('not_found', `The task "${id}" has no item "${key}". ${advice}`);
}
