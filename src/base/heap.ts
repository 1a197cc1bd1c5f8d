// On a large machine, V8 lets a heap grow to four times what is in use, and gives new objects 48 MB or more.
import { setFlagsFromString } from 'node:v8';

const NEW_OBJECTS = '--max-semi-space-size=4';

/** Node's arguments for less room for new objects, unless `NODE_OPTIONS` says how much. */
export const smallHeapArguments = (): string[] =>
  /semi[-_]space/.test(process.env.NODE_OPTIONS ?? '') ? [] : [NEW_OBJECTS];

/** Has garbage collected whenever a heap has grown by this share. Threads that start later get `smallHeapArguments` too. */
export function keepHeapsSmall(growthPercent: number): void {
  for (const flag of [...smallHeapArguments(), `--heap-growing-percent=${growthPercent}`]) setFlagsFromString(flag);
}
