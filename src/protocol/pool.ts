// What passes between a pool and the runs that use it. Each message is whole, so any may arrive twice.
import type { Rate } from '../timetable/types.js';

export interface PoolSize {
  slots: number;
  /** How often its attempts may start. */
  rate?: Rate;
}

export const sameSize = (a: PoolSize, b: PoolSize): boolean =>
  a.slots === b.slots && a.rate?.count === b.rate?.count && a.rate?.per === b.rate?.per;

/** The signal `resize`. A pool of release 1 reads only a number. */
export const resizeMessage = ({ slots, rate }: PoolSize): PoolSize | number => (rate ? { slots, rate } : slots);

/** A wish for one slot, or the lease of one. */
export interface Claim {
  /** Unique within a pass of a run. When the run hands a slot on, the token stays with the slot. */
  token: number;
  task: string;
  priority: number;
  /** When the task became ready, in epoch milliseconds. */
  since: number;
  /** The items of a batch, each of which counts towards a rate. Default 1. */
  attempts?: number;
  held?: true;
}

/** What decides a claim's place in line. */
export type Rank = Pick<Claim, 'priority' | 'since'>;

/** Below 0 if `a` goes first: higher priority, and then the one that has been ready longest. */
export const compareRanks = (a: Rank, b: Rank): number => b.priority - a.priority || a.since - b.since;

/** The signal `started`, from a worker to a pool with a rate: the last attempt of this claim has begun. */
export interface StartedMessage extends Pick<Claim, 'token' | 'since'> {
  runId: string;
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

/** Which of a run's own claims may take over a slot that it has done with, with no word from the pool. */
export interface Terms {
  /** A higher one replaces a lower. */
  serial: number;
  /** Those that do not go after this claim, which is the best of any other run's. */
  handOn: 'any' | 'none' | Rank;
}

/** The signal `granted`, from a pool to a run. One with no tokens only changes the terms. */
export interface Grant extends PoolSize {
  pool: string;
  chain: string;
  tokens: number[];
  /** A pool of release 1 gives none. */
  terms?: Terms;
}

/** A pool's size, and how many tasks hold a slot or wait for one. */
export interface PoolUsage {
  name: string;
  slots: number;
  held: number;
  waiting: number;
}

export const POOL_SIGNALS = { claims: 'claims', resize: 'resize', started: 'started' } as const;
export const GRANTED_SIGNAL = 'granted';
