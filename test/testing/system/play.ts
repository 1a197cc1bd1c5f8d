import { randomDags } from './dags.js';
import { describeFailure, expectInvariants } from './invariants/index.js';
import { World } from './world.js';

/** Runs one seed's world to its end, or to the first promise that it breaks. */
export async function play(seed: number): Promise<{ world: World; failure?: string }> {
  const world = new World({ seed, dags: await randomDags(seed) });
  try {
    while (world.step()) expectInvariants(world);
    return { world };
  } catch (error) {
    return { world, failure: describeFailure(world, error) };
  }
}
