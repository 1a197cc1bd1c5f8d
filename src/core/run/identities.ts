// Keeps what the items of a map stand for, so that their idempotency keys outlast a change in its list.
import type { Json } from '../../base/json.js';
import type { Plan, PlanTask } from '../../protocol/plan.js';
import { identifier, isPlain, type Identifier, type ItemList, type Basis } from '../../protocol/identity.js';
import { lengthOf } from './outputs.js';
import type { LiveRun } from './live-run.js';
import type { PassState, TaskRecord } from './state.js';
import type { Node } from './node.js';
import type { Value } from '../../protocol/value.js';

/** A follower's item stands for the same elements as the item that it follows, whatever that one returned. */
function listsOf({ plan, tasks }: PassState<unknown>, { id, each = [] }: PlanTask): ItemList[] | undefined {
  const found = each.flatMap((source, position): (ItemList | undefined)[] => {
    if (!('task' in source)) return [{ origin: `${id}:${position}`, value: { json: source.values } }];
    const { items, lists, output } = tasks[source.task]!;
    return items ? (lists ?? [undefined]) : [output && { origin: plan.tasks[source.task]!.id, value: output }];
  });
  if (!found.every((list) => list !== undefined)) return undefined;
  return [...new Map(found.map((list) => [list.origin, list])).values()];
}

function hasKey(plan: Plan, { each = [] }: PlanTask, seen = new Set<number>()): boolean {
  return each.some((source) => {
    if (!('task' in source)) return source.keys !== undefined;
    return source.keyed ?? (!seen.has(source.task) && hasKey(plan, plan.tasks[source.task]!, seen.add(source.task)));
  });
}

const mayName = ({ value }: ItemList) => 'ref' in value || (value.json as Json[]).some(isPlain);

/** Called as a task gets its items. Its sources may be run again without it, so it keeps their lists as they are. */
export function keepLists({ pass }: LiveRun, { spec, record }: Node): void {
  const { positioned } = pass;
  // With a `key` that could not be read, its items would get other idempotency keys once it can be.
  const lists = positioned || !hasKey(pass.plan, spec) ? listsOf(pass, spec) : undefined;
  record.lists = positioned || lists?.every(mayName) ? lists : undefined;
  if (positioned && !record.keys && !positioned.some(({ task }) => task === spec.id)) {
    pass.positioned = [...positioned, { task: spec.id, lists }];
  }
}

/** Notes, in a pass of format 1, which elements have had their positions as keys. */
export function withPositions<Item>(old: PassState<Item>): PassState<Item> {
  const pass = { ...old, tasks: [...old.tasks], positioned: [...(old.positioned ?? [])] };
  for (const [position, spec] of pass.plan.tasks.entries()) {
    const record = pass.tasks[position]!;
    const { items, keys, former, outdated } = record;
    const found = items && !outdated ? listsOf(pass, spec) : undefined;
    const lists = found?.every(({ value }) => lengthOf(value) === items!.length) ? found : undefined;
    if (lists) pass.tasks[position] = { ...record, lists };
    const hadPositions = items?.length ? !keys : former?.length && !hasKey(pass.plan, spec);
    if (hadPositions) pass.positioned.push({ task: spec.id, lists });
  }
  return pass;
}

/** How a task's items get their identities: from the engine, from lists that only a worker can read, or by `key`. */
interface Naming {
  identify?: Identifier;
  basis?: Basis;
}

const valuesOf = (lists: ItemList[]) => lists.map(({ value }) => value);
const inline = (value: Value) => (value as { json: Json[] }).json;

function findNaming({ pass }: LiveRun, { spec, record }: Node): Naming {
  const keyed = record.keys !== undefined;
  const earlier = pass.positioned?.find(({ task }) => task === spec.id);
  if (keyed && !earlier) return {};
  if (!record.lists || (earlier && !earlier.lists)) {
    if (keyed) return { identify: ({ key }) => ({ elements: [key], repeat: 0 }) };
    const lacking = earlier ? 'earlier_list' : hasKey(pass.plan, spec) ? 'key' : 'plain_element';
    return { identify: () => ({ lacking }) };
  }
  const [lists, positioned] = [valuesOf(record.lists), earlier?.lists && valuesOf(earlier.lists)];
  if ([...lists, ...(positioned ?? [])].some((value) => 'ref' in value)) return { basis: { lists, positioned, keyed } };
  return { identify: identifier({ lists: lists.map(inline), positioned: positioned?.map(inline), keyed }) };
}

const namings = new WeakMap<NonNullable<TaskRecord['items']>, Naming>();

export function namingOf(run: LiveRun, node: Node): Naming {
  const { items } = node.record;
  if (!items) return {};
  if (!namings.has(items)) namings.set(items, findNaming(run, node));
  return namings.get(items)!;
}
