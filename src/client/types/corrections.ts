import type { Flag } from '../../protocol/report.js';

/** A run of another DAG that would go stale and repair itself, unless its data turns out `unchanged()`. */
export interface RepairedRun {
  dagId: string;
  logicalDate: string;
  tasks: string[];
}

/** One that would stay stale, for a person. */
export interface FlaggedRun {
  dagId: string;
  logicalDate: string;
  flagged: Flag;
}

/** In a dry run: what it would mean for the DAGs that wait for this one, the upstream ones first. */
export interface Downstream {
  downstream?: RepairedRun[];
  flagged?: FlaggedRun[];
}
