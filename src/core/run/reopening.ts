import type { Node } from './node.js';

/** A whole task, or some of its items. */
export type Part = 'all' | Set<number>;

export type Parts = Map<Node, Part>;

export interface Reopening {
  parts: Parts;
  /** The mapped tasks whose lists may change. Those that are reopened get new items, and the rest become outdated. */
  relisted: Set<Node>;
  /** What is reopened only to be marked. */
  kept: Parts;
  /** Approvals that stay given, but are no longer for what is above them. */
  lapsed?: Node[];
  /** Tasks that began under an approval that is now reopened. */
  underOldApproval?: Node[];
}
