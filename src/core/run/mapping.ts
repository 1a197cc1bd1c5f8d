// Turns a mapped task's lists into items.
import { LIMITS } from '../../base/limits.js';
import type { EachSource } from '../../protocol/plan.js';
import { keepLists } from './identities.js';
import { lengthOf, quote, valueOf } from './outputs.js';
import { countItems, type LiveRun } from './live-run.js';
import { hasEnded, WHOLE, type Instance } from './state.js';
import { enqueue, failure, finish, type Ending } from './transitions.js';
import { describeEnd, judge, judgeBranches, pairedSources, sharedTally, type Judgement } from './verdict.js';
import type { Node } from './node.js';

const mappingFailure = (message: string): Ending => failure('MappingError', message);

const describeSource = (run: LiveRun, source: EachSource): string =>
  'task' in source ? `"${run.nodes[source.task]!.spec.id}"` : 'the literal list';

function lengthOfSource(run: LiveRun, source: EachSource): number | undefined {
  if (!('task' in source)) return source.values.length;
  const { items, output } = run.nodes[source.task]!.record;
  return items ? items.length : lengthOf(output);
}

/** A mapped source's own keys name the items, if it has any, since evaluating others means waiting for all of it. */
export const needsKeys = (run: LiveRun, source: EachSource): boolean =>
  'task' in source && source.keyed === true && !run.nodes[source.task]!.record.keys;

/** Whether a mapped task can have its items yet. When it maps over plain lists, its rule decides for all of them. */
export function judgeLists(run: LiveRun, node: Node): Judgement {
  const branches = judgeBranches(run, node);
  if (branches !== 'start') return branches;
  const chained = node.sources.some((source) => source.record.items?.length ?? source.spec.each);
  const judgement = chained ? 'start' : judge(run, node, WHOLE);
  const lists = node.sources.filter((source) => !source.record.items);
  const missing = lists.find(({ record }) => hasEnded(record.state) && record.state !== 'success');
  if (missing) {
    const reason = `${describeEnd({ node: missing, item: WHOLE })}, so there is no list to map over`;
    return { state: missing.record.state === 'skipped' ? 'skipped' : 'upstream_failed', passedOver: 'rule', reason };
  }
  // A handler with no items to handle has nothing to be skipped for.
  const idle = pairedSources(node).length > 0 && sharedTally(run, node).skipped === 0;
  if (typeof judgement === 'object' && !(idle && judgement.state === 'skipped')) return judgement;
  const unkeyed = node.spec.each!.flatMap((source) => ('task' in source && needsKeys(run, source) ? source.task : []));
  const awaited = [...lists, ...unkeyed.map((position) => run.nodes[position]!)];
  return judgement === 'wait' || awaited.some(({ record }) => !hasEnded(record.state)) ? 'wait' : 'start';
}

function lengthOrFault(run: LiveRun, node: Node): number | Ending {
  const sources = node.spec.each!;
  const lengths = sources.map((source) => lengthOfSource(run, source));
  const bad = sources[lengths.indexOf(undefined)];
  if (bad && 'task' in bad) {
    const { output = {} } = run.nodes[bad.task]!.record;
    const got = 'ref' in output ? 'something else' : quote(output.json);
    return mappingFailure(`each() needs a list, but ${describeSource(run, bad)} returned ${got}. Return an array.`);
  }
  const length = lengths[0]!;
  if (lengths.some((other) => other !== length)) {
    const each = sources.map((source, position) => `${describeSource(run, source)} has ${lengths[position]}`);
    return mappingFailure(`The lists given to each() are zipped, so they need equal lengths, but ${each.join(', ')}.`);
  }
  if (length <= LIMITS.itemsPerMap) return length;
  const found = `${describeSource(run, sources[0]!)} has ${length} elements`;
  return mappingFailure(`A map may have ${LIMITS.itemsPerMap} items, but ${found}. Group them into fewer elements.`);
}

/** The position of the source whose `key` a worker must evaluate, or -1. One with gaps has no elements to name. */
export function keyedSource(run: LiveRun, node: Node): number {
  return node.spec.each!.findIndex((source) => {
    if (!('task' in source) || !needsKeys(run, source)) return false;
    const values = run.nodes[source.task]!.record.items?.map(valueOf) ?? [];
    return values.every((value) => 'ref' in value || value.json !== undefined);
  });
}

function knownKeys(run: LiveRun, node: Node): string[] | undefined {
  const keys = node.spec.each!.map((source) => ('task' in source ? run.nodes[source.task]!.record : source).keys);
  return keys.find((list) => list !== undefined);
}

function duplicateIn(keys: string[]): Ending | undefined {
  const seen = new Map<string, number>();
  for (const [index, key] of keys.entries()) {
    if (seen.has(key)) {
      const fix = 'Give each() a key that is unique, or remove the duplicates from the list.';
      return mappingFailure(`Elements ${seen.get(key)} and ${index} have the same key, ${quote(key)}. ${fix}`);
    }
    seen.set(key, index);
  }
  return undefined;
}

/** Gives the task its items, or queues the evaluation of its keys if it needs them and none are given. */
export function expand(run: LiveRun, node: Node, evaluated?: string[]): void {
  const length = lengthOrFault(run, node);
  if (typeof length !== 'number') return finish(run, node, WHOLE, length);
  if (!evaluated && length > 0 && keyedSource(run, node) >= 0) return enqueue(run, node, WHOLE);
  const keys = evaluated ?? knownKeys(run, node);
  const duplicate = keys && duplicateIn(keys);
  if (duplicate) return finish(run, node, WHOLE, duplicate);

  const { record } = node;
  const former = new Map(record.former);
  const items = Array.from({ length }, (_, index): Instance => {
    const past = former.size > 0 ? former.get(keys?.[index] ?? String(index)) : undefined;
    return past ? { state: 'pending', past } : { state: 'pending' };
  });
  Object.assign(record, { items, keys, former: undefined, handBacks: undefined, queuedAt: run.now });
  keepLists(run, node);
  countItems(node);
  if (length === 0) return finish(run, node, WHOLE, { state: 'success' });
  for (const next of [node, ...node.followers]) run.agenda.push({ node: next, item: WHOLE });
}
