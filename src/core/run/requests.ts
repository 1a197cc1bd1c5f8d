// What a worker is sent for a job.
import type { TaskState } from '../../protocol/report.js';
import type { AttemptRequest, InstanceRequest } from '../../protocol/work.js';
import type { Work } from './driver.js';
import { namingOf } from './identities.js';
import { queueOf } from './lanes.js';
import { expectationOf } from './origins.js';
import { elementOf, inlineLimitOf, outputOf, valueOf } from './outputs.js';
import { instanceAt, keyAt, type LiveRun, nameAt } from './live-run.js';
import { attemptsOf, type Job, WHOLE } from './state.js';
import { shownState } from './report.js';
import { pairedSources } from './verdict.js';
import type { Node } from './node.js';
import type { Input } from '../../protocol/value.js';
import { previousInputs } from './reads.js';

export function sharedInputs(run: LiveRun, node: Node): Record<string, Input> {
  const { spec } = node;
  if (run.pass.given) return run.pass.given;
  const from = (position: number) => outputOf(run.nodes[position]!);
  const inputs = spec.inputs?.map((input): [string, Input] => [
    input.name,
    'task' in input ? from(input.task) : { list: input.tasks.map(from) },
  ]);
  return Object.fromEntries([...(inputs ?? []), ...previousInputs(node)]);
}

function elementsOf(run: LiveRun, { spec }: Node, index: number): Record<string, Input> {
  const elements = spec.each!.flatMap((source): [string, Input][] => {
    if (source.name === undefined) return [];
    if (!('task' in source)) return [[source.name, { json: source.values[index] }]];
    const { items, output } = run.nodes[source.task]!.record;
    return [[source.name, items ? valueOf(items[index]!) : elementOf(output, index)]];
  });
  return Object.fromEntries(elements);
}

const statesOf = (parents: Node[], stateOf: (parent: Node) => TaskState): Record<string, TaskState> =>
  Object.fromEntries(parents.map((parent) => [parent.spec.id, stateOf(parent)]));

function attemptRequest(run: LiveRun, node: Node, job: Job, members: number[]): AttemptRequest {
  const { spec, policy } = node;
  const paired = pairedSources(node);
  const { identify, basis } = namingOf(run, node);
  const instances = members.map((index): InstanceRequest => {
    const instance = instanceAt(node, index);
    const counts = {
      attempt: attemptsOf(instance),
      ...(instance.firstJob !== undefined && { firstJob: instance.firstJob }),
      ...(instance.restarted && { restarted: true as const }),
      ...(instance.returned && { returned: instance.returned }),
      ...(instance.rerun !== run.pass.run.rerun && { rerun: instance.rerun }),
    };
    if (index === WHOLE) return counts;
    const parents = paired.length > 0 ? statesOf(paired, (source) => instanceAt(source, index).state) : undefined;
    const item = { index, key: keyAt(node, index), inputs: elementsOf(run, node, index), parents };
    return { item: { identity: identify?.(item), ...item }, ...counts };
  });
  // Reading what a call returned is no new start.
  const claim = instances[0]?.returned ? undefined : job.claim;
  return {
    type: 'attempt',
    run: run.pass.run,
    pass: run.pass.pass,
    job: job.id,
    taskId: spec.id,
    expects: expectationOf(run, node),
    inputs: sharedInputs(run, node),
    parents: statesOf(node.parents, shownState),
    params: run.pass.params,
    assetEvents: run.pass.assetEvents,
    instances,
    basis,
    // A sensor's timeout is its whole wait, which the engine ends.
    timeout: spec.kind === 'sensor' ? undefined : policy.timeout,
    inlineLimit: inlineLimitOf(run, node),
    heartbeatBytes: job.heartbeatBytes,
    rated: claim && run.poolSizes.get(claim.pool)?.rate && { pool: claim.pool, since: claim.since },
    isolate: spec.isolate ?? (instanceAt(node, members[0]!).losses ? true : undefined),
  };
}

export function workOf(run: LiveRun, node: Node, job: Job): Work {
  const { id: taskId, each } = node.spec;
  const work = {
    id: job.id,
    label: taskId,
    queue: queueOf(node),
    build: job.build,
    refused: node.record.refusal && (true as const),
  };
  if (job.keysOf !== undefined) {
    const list = outputOf(run.nodes[(each![job.keysOf] as { task: number }).task]!);
    const request = { type: 'keys', dagId: run.pass.run.dagId, taskId, source: job.keysOf, list } as const;
    return { ...work, summary: 'keys', request: { ...request, expects: expectationOf(run, node) } };
  }
  const members = job.members as number[];
  const summary = each && summaryOf(node, members);
  return { ...work, summary, request: attemptRequest(run, node, job, members) };
}

/** Short, since a key is the user's text and may be long. */
export function summaryOf(node: Node, members: number[]): string {
  const more = members.length > 1 ? ` and ${members.length - 1} more` : '';
  return nameAt(node, members[0]!).slice(0, 80) + more;
}
