// Which code made each output, and what a worker must know of that.
import type { Expectation, Origin } from '../../protocol/fit.js';
import { wiringsOf } from '../../protocol/wiring.js';
import type { LiveRun } from './live-run.js';
import type { Node } from './node.js';

/** Called before the task, or one of its items, succeeds with a new output. */
export function noteOrigin({ record, itemCounts }: Node, origin: Origin): void {
  const shared = (field: keyof Origin) => (origin[field] === record.origin?.[field] ? origin[field] : undefined);
  record.origin = itemCounts.success ? { version: shared('version'), conversion: shared('conversion') } : origin;
}

/** The tasks whose outputs are its inputs, or give it its items. */
export function producersOf(run: LiveRun, { spec, sources }: Node): Node[] {
  const positions = spec.inputs?.flatMap((input) => ('task' in input ? input.task : input.tasks)) ?? [];
  return [...positions.map((position) => run.nodes[position]!), ...sources];
}

/** A task that runs on its own is given its inputs by hand, and expects nothing. */
export function expectationOf(run: LiveRun, node: Node): Expectation | undefined {
  const { plan, given } = run.pass;
  if (given) return undefined;
  const { version, deployedAt } = plan;
  const others = producersOf(run, node).flatMap(({ spec, record: { origin } }): [string, Origin | null][] =>
    origin?.version === version && !origin.conversion ? [] : [[spec.id, origin ?? null]],
  );
  const origins = others.length > 0 ? Object.fromEntries(others) : undefined;
  return { version, deployedAt, wiring: wiringsOf(plan).get(node.spec.id)!, origins };
}
