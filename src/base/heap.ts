// On a large machine, V8 lets a heap grow to four times what is in use, and gives new objects 48 MB or more.
import { setFlagsFromString } from 'node:v8';

/** `semiSpaceMb` is a third of the room for new objects. Garbage is collected when a heap has grown by `growthPercent`. */
const HEAPS = {
  /** With much less of each, a wide run is a fifth slower. */
  worker: { semiSpaceMb: 8, growthPercent: 40 },
  /** The growth is V8's own on a small machine. */
  tasks: { semiSpaceMb: 4, growthPercent: 100 },
};

type ProcessKind = keyof typeof HEAPS;

/** Node's arguments for less room for new objects, unless `NODE_OPTIONS` says how much. */
export const smallHeapArguments = (kind: ProcessKind): string[] =>
  /semi[-_]space/.test(process.env.NODE_OPTIONS ?? '') ? [] : [`--max-semi-space-size=${HEAPS[kind].semiSpaceMb}`];

/** For this process, and the threads that it starts later. */
export function keepHeapsSmall(kind: ProcessKind): void {
  const growth = `--heap-growing-percent=${HEAPS[kind].growthPercent}`;
  for (const flag of [...smallHeapArguments(kind), growth]) setFlagsFromString(flag);
}
