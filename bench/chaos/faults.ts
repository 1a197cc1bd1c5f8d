// The faults that a seed gives. What is running when each one lands depends on the machine.
import { createHash } from 'node:crypto';
import { HEARTBEAT_TIMEOUT_MS } from '../../src/protocol/work.js';

/** A `child` runs tasks for a worker, and a `machine` is a worker with all its children. A `cut` is from the server. */
const KINDS = [
  ['kill', 'worker'],
  ['kill', 'child'],
  ['kill', 'server'],
  ['freeze', 'worker'],
  ['freeze', 'child'],
  ['freeze', 'machine'],
  ['freeze', 'server'],
  ['cut', 'worker'],
] as const;
const SHORT_MS = { least: 200, most: 4000 };
const LONG_MS = { least: HEARTBEAT_TIMEOUT_MS + 1000, most: HEARTBEAT_TIMEOUT_MS + 14_000 };
const LONG_SHARE = 0.4;
/** A day has over twenty executions, so this many more always come. */
const MOST_STARTS = 10;

export interface Fault {
  action: (typeof KINDS)[number][0];
  target: (typeof KINDS)[number][1];
  /** How long the target stays frozen or cut off, or the server dead. A worker is started again at once. */
  ms: number;
  /** It comes once this many more tasks have started. */
  afterStarts: number;
}

/** Deals the kinds in shuffled rounds, so that each comes about equally often. */
export function dealFaults(seed: number, count: number): Fault[] {
  const chance = (label: string) => createHash('sha256').update(`${seed}/${label}`).digest().readUInt32BE() / 2 ** 32;
  return Array.from({ length: count }, (_, position) => {
    const round = Math.floor(position / KINDS.length);
    const shuffled = KINDS.toSorted((a, b) => chance(`${round}/${a}`) - chance(`${round}/${b}`));
    const [action, target] = shuffled[position % KINDS.length]!;
    const { least, most } = chance(`${position}/long`) < LONG_SHARE ? LONG_MS : SHORT_MS;
    const lasts = action !== 'kill' || target === 'server';
    const ms = lasts ? Math.round(least + (most - least) * chance(`${position}/ms`)) : 0;
    return { action, target, ms, afterStarts: 1 + Math.floor(MOST_STARTS * chance(`${position}/starts`)) };
  });
}

export const outlastsHeartbeat = ({ ms }: Fault): boolean => ms > HEARTBEAT_TIMEOUT_MS;
