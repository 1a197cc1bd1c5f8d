// What passes between a pool and the runs that use it. Each message is whole, so any may arrive twice.

/** A wish for one slot, or the lease of one. */
export interface Claim {
  /** Unique within a pass of a run. */
  token: number;
  task: string;
  priority: number;
  /** When the task became ready, in epoch milliseconds. */
  since: number;
  held?: true;
}

/** The signal `claims`, from a run to a pool. A claim that it no longer lists is given up. */
export interface ClaimsMessage {
  dagId: string;
  runId: string;
  /** Temporal's first run id for this pass. It outlasts continue-as-new, and tells passes apart. */
  chain: string;
  /** A higher one replaces a lower. */
  serial: number;
  claims: Claim[];
  /** How many more tasks stand in line behind these. */
  more: number;
  /** The run has heard nothing for a while, and wants to be told again what it holds. */
  reminder?: true;
}

/** The signal `granted`, from a pool to a run. */
export interface Grant {
  pool: string;
  slots: number;
  chain: string;
  tokens: number[];
}

/** A pool's size, and how many tasks hold a slot or wait for one. */
export interface PoolUsage {
  name: string;
  slots: number;
  held: number;
  waiting: number;
}

export const POOL_SIGNALS = { claims: 'claims', resize: 'resize' } as const;
export const GRANTED_SIGNAL = 'granted';
