import type { Json } from '../../base/json.js';
import type { Approval } from '../../protocol/report.js';
import type { LiveRun } from './live-run.js';
import { hasEnded, type Instance } from './state.js';
import type { Node } from './node.js';
import type { Value, Input } from '../../protocol/value.js';

const KB = 1024;
const INLINE_BYTES = 16 * KB;
/** What the outputs of a DAG's tasks, or of a map's items, may add up to before each gets less. */
const SHARED_BYTES = 2048 * KB;
/** A reference to the store is about this long, so storing less saves nothing. */
const LEAST_BYTES = 256;
/** The engine itself reads branches and lists, so it keeps more of them at hand. */
const READ_FACTOR = 64;

export function inlineLimitOf(run: LiveRun, node: Node): number {
  // Its message, which the worker has cut to a far smaller size.
  if (node.spec.kind === 'approval') return SHARED_BYTES;
  const share = (count: number) => Math.max(LEAST_BYTES, Math.min(INLINE_BYTES, Math.floor(SHARED_BYTES / count)));
  if (node.record.items) return share(Math.max(node.record.items.length, run.nodes.length));
  const limit = share(run.nodes.length);
  if (node.decides) return INLINE_BYTES * READ_FACTOR;
  // Zipped with a list in the store, this one would travel with every item, for its idempotency key.
  const zipped = node.followers.some(({ spec }) => spec.each!.length > 1);
  return node.followers.length > 0 && !zipped ? limit * READ_FACTOR : limit;
}

export const valueOf = ({ state, output }: Instance): Value => (state === 'success' && output) || {};

/** What consumers get. A mapped task gives a list in which each item that did not succeed leaves a gap. */
export function outputOf(node: Node): Input {
  const { items, state, decision } = node.record;
  if (node.spec.kind === 'approval' && state === 'success' && decision) {
    const { by, at, note } = decision;
    return { json: { by, at, ...(note !== undefined && { note }) } satisfies Approval };
  }
  if (!items || !hasEnded(state)) return valueOf(node.record);
  if (node.output) return node.output;
  const list = items.map(valueOf);
  const inline = list.map((value) => ('ref' in value ? undefined : value.json));
  return (node.output = inline.includes(undefined) ? { list } : { json: inline as Json[] });
}

/** Undefined if the value is not a list. */
export function lengthOf(value: Value = {}): number | undefined {
  if ('ref' in value) return value.length;
  return Array.isArray(value.json) ? value.json.length : undefined;
}

export function elementOf(list: Value = {}, index: number): Value {
  if (!('ref' in list)) return { json: (list.json as Json[] | undefined)?.[index] };
  return { ref: list.ref, path: [...(list.path ?? []), index], bytes: Math.ceil(list.bytes / (list.length ?? 1)) };
}

/** A value as a message may quote it. */
export function quote(json: Json | undefined): string {
  const text = JSON.stringify(json) ?? 'nothing';
  return text.length > 80 ? `${text.slice(0, 77)}...` : text;
}
