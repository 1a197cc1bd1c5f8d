// A slot is held only by work that can start. When no worker takes up a job that holds one, the run gives the slot back,
// and claims no more for that queue until a worker there has answered a probe.
import type { Route } from './driver.js';
import { withdraw } from './jobs.js';
import { queueOf } from './lanes.js';
import type { LiveRun } from './live-run.js';
import type { Job } from './state.js';

/** It doubles with each miss in a row, so that work gets through a queue that is only slow. */
const TAKE_WITHIN_MS = { first: 15_000, most: 86_400_000 };

const keyOf = ({ queue, build }: Route): string => JSON.stringify([queue, build]);
const routeOf = (run: LiveRun, job: Job): Route => ({ queue: queueOf(run.byId.get(job.taskId)!), build: job.build });

export const isUnserved = (run: LiveRun, queue: string): boolean =>
  run.unserved.size > 0 && run.unserved.get(keyOf({ queue, build: run.pass.plan.build }))?.probing === true;

/** How long a job that is being sent may wait for a worker. With no slot, it may for ever. */
export function takeWithin(run: LiveRun, job: Job): number | undefined {
  if (!job.claim) return undefined;
  const misses = run.unserved.get(keyOf(routeOf(run, job)))?.misses ?? 0;
  return Math.min(TAKE_WITHIN_MS.first * 2 ** misses, TAKE_WITHIN_MS.most);
}

/** Call it with each job that has ended. */
export function noteUptake(run: LiveRun, job: Job, taken: boolean): void {
  // A rerun may have moved the run to a Plan without that task.
  if (!job.claim || !run.byId.has(job.taskId)) return;
  const route = routeOf(run, job);
  const known = run.unserved.get(keyOf(route));
  if (known?.probing) return;
  if (taken) return void run.unserved.delete(keyOf(route));
  run.unserved.set(keyOf(route), { probing: true, misses: (known?.misses ?? 0) + 1 });
  run.commands.push({ type: 'probe', route });
  for (const other of [...run.claiming]) if (isUnserved(run, routeOf(run, other).queue)) withdraw(run, other);
}

export function noteServed(run: LiveRun, route: Route): void {
  const known = run.unserved.get(keyOf(route));
  if (known) known.probing = false;
}
