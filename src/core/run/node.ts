import type { PlanTask, Policy } from '../../protocol/plan.js';
import type { TaskState } from '../../protocol/report.js';
import type { LaneKind } from './driver.js';
import { Heap } from './heap.js';
import type { Tally } from './rules.js';
import type { TaskRecord } from './state.js';
import type { Input } from '../../protocol/value.js';

export interface Node {
  spec: PlanTask;
  policy: Policy;
  record: TaskRecord;
  parents: Node[];
  children: Node[];
  /** The tasks that it maps over, and the children that map over it. */
  sources: Node[];
  followers: Node[];
  /** Further up than its parents: tasks that must end first, and approvals that must be given. See `holds.ts`. */
  awaited?: Node[];
  approvals?: Node[];
  /** The tasks that have it among those. */
  held?: Node[];
  /** A `when` reads its output. */
  decides: boolean;
  tally: Tally;
  itemCounts: Partial<Record<TaskState, number>>;
  openItems: number;
  /** Its queued instances, oldest first, from position `head` on. */
  queued: number[];
  head: number;
  /** How many jobs it has, at any stage. */
  jobs: number;
  /** The lane that it goes back to when one of its jobs has ended. */
  steppedOutOf?: Lane;
  /** What its items were last judged on, apart from their own parents. */
  judgedOn?: string;
  /** What it has changed since it was last reopened has been counted. */
  hasWritten?: true;
  /** Worked out once it has ended. */
  output?: Input;
  choices?: Set<string>;
  markedBare?: InstanceRef | false;
  firstItems?: Partial<Record<TaskState, number>>;
}

export interface InstanceRef {
  node: Node;
  item: number;
}

/** The tasks with queued instances that go to one queue and pool, in the order in which they are served. */
export interface Lane extends LaneKind {
  pool?: string;
  nodes: Heap<Node>;
  size: number;
}
