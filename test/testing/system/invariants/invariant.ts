import type { SystemEvent } from '../../../../src/testing/system/events.js';
import type { World } from '../world.js';

/** One promise of the manual. It is made anew for each world, and throws when that world breaks it. */
export type Invariant = (world: World) => {
  /** Each is called after `world.history` has taken the event in. */
  [Type in SystemEvent['type']]?: (event: SystemEvent & { type: Type }) => void;
} & { atRest?: () => void };

/** `about` is the run, DAG or workflow whose events explain it. */
export class Violation extends Error {
  constructor(
    readonly about: string,
    what: string,
  ) {
    super(`${about} ${what}`);
  }
}

export function broken(about: string, what: string): never {
  throw new Violation(about, what);
}
