// To add a promise, export an `Invariant` from one of these files, or list a new file here.
import { traceOf } from '../trace.js';
import type { World } from '../world.js';
import * as alerts from './alerts.js';
import * as assets from './assets.js';
import * as caps from './caps.js';
import * as dates from './dates.js';
import * as deploys from './deploys.js';
import * as external from './external.js';
import { broken, type Invariant, Violation } from './invariant.js';
import * as messages from './messages.js';
import * as outages from './outages.js';
import * as requests from './requests.js';
import * as tasks from './tasks.js';
import * as waits from './waits.js';

const INVARIANTS: Invariant[] = Object.values({
  ...alerts,
  ...assets,
  ...caps,
  ...dates,
  ...deploys,
  ...external,
  ...messages,
  ...outages,
  ...requests,
  ...tasks,
  ...waits,
});
const TRACE_LINES = 30;

const checkers = new WeakMap<World, { checked: number; checks: ReturnType<Invariant>[] }>();

/** Judges what has happened since the last call. */
export function expectInvariants(world: World): void {
  if (!checkers.has(world)) checkers.set(world, { checked: 0, checks: INVARIANTS.map((make) => make(world)) });
  const checker = checkers.get(world);
  while (checker.checked < world.log.length) {
    const { event } = world.log[checker.checked++];
    world.history.add(event);
    for (const check of checker.checks) check[event.type]?.(event as never);
  }
  if (world.phase === 'at_rest') for (const check of checker.checks) check.atRest?.();
  if (world.phase !== 'stuck') return;
  const unfinished = world.unfinished();
  broken(unfinished[0]?.split(' ')[0] ?? 'The world', `never came to rest: ${unfinished.join(', ')}`);
}

/** The seed, the cause, and the latest events that concern it. A core that throws is a failure too. */
export function describeFailure(world: World, error: Error): string {
  const about = error instanceof Violation ? error.about : '';
  const lines = traceOf(world.log.filter(({ event }) => !about || JSON.stringify(event).includes(about)));
  return [
    `Seed ${world.seed}: ${error instanceof Violation ? error.message : error.stack}`,
    ...lines.slice(-TRACE_LINES).map((line) => `  ${line.slice(0, 200)}`),
    `For every event: npm run simulate -- --from ${world.seed} --seeds 1 --trace`,
  ].join('\n');
}
