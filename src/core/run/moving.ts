// Which results `rerun --failed` cannot keep when it moves a run to another deploy.
import { wiringsOf } from '../../protocol/wiring.js';
import type { Plan } from '../../protocol/plan.js';
import type { LiveRun } from './live-run.js';
import type { Node } from './node.js';
import { producersOf } from './origins.js';
import type { Parts } from './reopening.js';
import { hasEnded } from './state.js';

/** Called as the run leaves its Plan for `plan`. */
export function noteRewiring({ pass }: LiveRun, { spec, record }: Node, plan: Plan): void {
  if (!record.tried && !record.items) return;
  const ranAs = record.ranAs ?? wiringsOf(pass.plan).get(spec.id);
  record.ranAs = ranAs === wiringsOf(plan).get(spec.id) ? undefined : ranAs;
}

/** The tasks whose outputs a worker has refused. */
export const refusedProducers = (run: LiveRun): Node[] =>
  run.nodes.flatMap(({ record }) => record.refusal?.redo ?? []).flatMap((id) => run.byId.get(id) ?? []);

/** The tasks that ran under another wiring, and whose outputs would reach one that is still to run. */
export function rewiredProducers(run: LiveRun, reopened: Parts): Node[] {
  const read = new Set<Node>();
  for (const node of run.nodes.toReversed()) {
    if (!read.has(node) && !reopened.has(node) && hasEnded(node.record.state)) continue;
    // Its list would mix items of both wirings.
    if (node.record.items) read.add(node);
    for (const producer of producersOf(run, node)) read.add(producer);
    for (const { task } of node.spec.when ?? []) read.add(run.nodes[task]!);
  }
  return [...read].filter(({ record }) => record.ranAs !== undefined && !record.decision);
}
