// When a run may hand a slot on to its own next task.
import { compareRanks, type PoolSize, type Rank, type Terms } from '../../protocol/pool.js';

type HandOn = Terms['handOn'];

/** A rate must count every start, and a pool that has shrunk needs its slots back. */
export function handOnOf({ slots, rate }: PoolSize, held: number, rival: Rank | undefined): HandOn {
  if (rate || held > slots) return 'none';
  return rival ? { priority: rival.priority, since: rival.since } : 'any';
}

/** Only then must a holder be told. Under terms that are too strict it gives a slot back, and gets new ones with its next. */
export function isStricter(next: HandOn, told: HandOn): boolean {
  if (next === 'any' || told === 'none') return false;
  return next === 'none' || told === 'any' || compareRanks(next, told) < 0;
}
