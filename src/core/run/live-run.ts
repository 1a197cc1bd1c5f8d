// A pass with the indexes that let one event touch only what it can affect. All but `pass` can be rebuilt from it.
import { policyOf } from '../../protocol/policy.js';
import type { PoolSize, Terms } from '../../protocol/pool.js';
import type { TaskState } from '../../protocol/report.js';
import type { Command, HeldRequest } from './driver.js';
import { Heap } from './heap.js';
import { linkHolds } from './holds.js';
import { emptyTally, type ParentResult, parentResultOf } from './rules.js';
import { type Call, hasEnded, type Instance, type Job, type PassState, WHOLE } from './state.js';
import type { InstanceRef, Lane, Node } from './node.js';
import { idOfRun } from '../../protocol/run.js';
export type Alarm = { at: number } & (InstanceRef | { call: Call });

/** A pool's latest terms, and what has become of the run's slots since it last made a message for that pool. */
export interface PoolUse {
  terms?: Terms;
  /** The tokens of the slots that it has done with. That message gives them back. */
  freed: number[];
  handedOn?: true;
  wasGranted?: true;
}

export interface LiveRun extends Indexes {
  pass: PassState;
  now: number;
  commands: Command[];
  /** The keeper has news, and these pools have changed claims. */
  progressed: boolean;
  changedPools: Set<string>;
  /** Sizes that pools have reported, which a deploy may have changed. */
  poolSizes: Map<string, PoolSize>;
  poolUses: Map<string, PoolUse>;
  /** The queues on which no worker took up a job that held a slot. */
  unserved: Map<string, { misses: number; probing: boolean }>;
  /** The ids of the callbacks that are under way. */
  calling: Set<number>;
  /** The least pause between a sensor's checks. A driver raises it to spare its history. */
  leastPause: number;
  /** Its driver can run a line of tasks as one job. */
  formsLines?: true;
  /** These wait for its lines to close, which takes at most the timeout of a heartbeat. */
  heldRequests: HeldRequest[];
}

interface Indexes {
  nodes: Node[];
  byId: Map<string, Node>;
  /** What must be judged again. */
  agenda: InstanceRef[];
  lanes: Map<string, Lane>;
  alarms: Heap<Alarm>;
  watches: Map<string, InstanceRef>;
  approvals: Node[];
  /** The tasks that a `previous()` names. */
  cursors: Set<string>;
  tracked: Set<string>;
  dueCalls: Call[];
  /** Jobs that have not been sent yet, by stage, and those with a member that is no longer wanted. */
  claiming: Set<Job>;
  granted: Job[];
  unwantedJobs: Set<Job>;
  /** Jobs that count towards `maxParallel`. */
  active: number;
  openTasks: number;
  /** Instances that have begun and not ended, and those of them that wait for their past. */
  busy: number;
  awaitingPast: number;
}

export const instanceAt = (node: Node, item: number): Instance =>
  item === WHOLE ? node.record : node.record.items![item]!;
export const keyAt = (node: Node, item: number): string => node.record.keys?.[item] ?? String(item);
export const nameAt = (node: Node, item: number): string =>
  item === WHOLE ? node.spec.id : `${node.spec.id}[${keyAt(node, item)}]`;
export const idOf = ({ run }: PassState): string => idOfRun(run);
export const freeCapacity = (run: LiveRun): number => (run.pass.plan.maxParallel ?? Infinity) - run.active;
export const isBusy = (state: TaskState): boolean => state !== 'pending' && !hasEnded(state);

/** The task itself, then each of its items. */
export function* positionsOf(node: Node): Generator<number> {
  for (let item = WHOLE; item < (node.record.items?.length ?? 0); item++) yield item;
}

/** How a task counts for its children's rules. Each item of a mapped task counts as a parent. */
export function parentResultsOf(node: Node): ParentResult[] {
  if (!hasEnded(node.record.state) || !node.record.items?.length) return [parentResultOf(node.record.state)];
  const states = (Object.keys(node.itemCounts) as TaskState[]).filter((state) => node.itemCounts[state]);
  return [...new Set(states.map(parentResultOf))];
}

export function countItems(node: Node): void {
  node.itemCounts = {};
  node.openItems = 0;
  for (const { state } of node.record.items ?? []) {
    node.itemCounts[state] = (node.itemCounts[state] ?? 0) + 1;
    if (!hasEnded(state)) node.openItems++;
  }
}

function nodesOf({ plan, tasks }: PassState): Node[] {
  const nodes: Node[] = [];
  plan.tasks.forEach((spec, position) => {
    const sources = new Set(spec.each?.flatMap((source) => ('task' in source ? [nodes[source.task]!] : [])));
    const node: Node = {
      spec,
      policy: policyOf(plan, spec),
      record: tasks[position]!,
      parents: spec.parents?.map((parent) => nodes[parent]!) ?? [],
      children: [],
      sources: [...sources],
      followers: [],
      decides: false,
      tally: emptyTally(),
      itemCounts: {},
      openItems: 0,
      queued: [],
      head: 0,
      jobs: 0,
    };
    countItems(node);
    for (const source of sources) source.followers.push(node);
    for (const { task } of spec.when ?? []) nodes[task]!.decides = true;
    for (const parent of node.parents) {
      parent.children.push(node);
      for (const result of parentResultsOf(parent)) node.tally[result]++;
    }
    nodes.push(node);
  });
  linkHolds(nodes);
  return nodes;
}

/** Indexes the graph, which is all that a reader needs. `restore` fills in the rest. */
export function indexesOf(pass: PassState): Indexes {
  const nodes = nodesOf(pass);
  const byId = new Map(nodes.map((node) => [node.spec.id, node]));
  for (const { taskId } of Object.values(pass.jobs)) if (byId.has(taskId)) byId.get(taskId)!.jobs++;
  return {
    nodes,
    byId,
    agenda: [],
    lanes: new Map(),
    alarms: new Heap((a, b) => a.at - b.at),
    watches: new Map(),
    approvals: nodes.filter(({ spec }) => spec.kind === 'approval'),
    cursors: new Set(nodes.flatMap(({ spec }) => spec.previous?.map(({ task }) => task) ?? [])),
    tracked: new Set(pass.tracked),
    dueCalls: [],
    claiming: new Set(),
    granted: [],
    unwantedJobs: new Set(),
    active: Object.values(pass.jobs).filter((job) => job.stage !== 'claiming').length,
    openTasks: nodes.filter((node) => !hasEnded(node.record.state)).length,
    busy: 0,
    awaitingPast: 0,
  };
}

export function runOf(pass: PassState, now = pass.endedAt ?? pass.startedAt): LiveRun {
  return {
    ...indexesOf(pass),
    pass,
    now,
    commands: [],
    progressed: false,
    changedPools: new Set(),
    poolSizes: new Map(pass.plan.pools.map(({ name, ...size }) => [name, size])),
    poolUses: new Map(),
    unserved: new Map(),
    calling: new Set(),
    leastPause: 0,
    heldRequests: [],
  };
}
