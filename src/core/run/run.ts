// One run's decisions, as pure functions that update the run in place. A driver's whole job is this loop:
//
//   const run = startRun(start, earlier, now);
//   for (;;) {
//     for (let work; (work = nextWork(run, now)); ) perform(work); // answered later by a `settled` event
//     for (const command of takeCommands(run)) carryOut(command);
//     if (isOver(run)) return reportOf(run);
//     apply(run, await nextEvent(), now); // `woke`, if nothing comes before `nextWake(run)`
//   }
import { DEFAULT_QUEUE } from '../../protocol/names.js';
import type { RunStart } from '../../protocol/run.js';
import { workThroughAgenda } from './agenda.js';
import { firstPass } from './begin.js';
import { nextCall, settleCall } from './callbacks.js';
import { nextJob } from './dispatch.js';
import type { Command, LaneKind, RunEvent, Work } from './driver.js';
import { settleOrCall, takeReturn } from './external.js';
import { halt } from './halt.js';
import { migrateRecord, migrateStart } from './migrate.js';
import { missBuild } from './missing-build.js';
import { noteRun, repeatNotices } from './notices.js';
import { applyOrders } from './orders.js';
import { concludeIfDone } from './outcome.js';
import { type Continued, pack, type RunRecord, unpack } from './packing.js';
import { progressOf } from './record.js';
import { restore } from './restore.js';
import { type LiveRun, runOf } from './live-run.js';
import { takeClaims, takeSlots } from './slots.js';
import { noteServed } from './unserved.js';
import { applyApproval, release, wake, watchAgain } from './waits.js';
import { reviewIdleness } from './lending.js';
import { takePrevious } from './reads.js';
import { closeLine, settlementInLine } from './lines.js';
import { releaseRequests, takeRequest } from './held-requests.js';

export type { Command, LaneKind, RunEvent, Settlement, Work } from './driver.js';
export { reportOf } from './report.js';
export { nextWake } from './waits.js';
export type { Continued, LiveRun, RunRecord };

function catchUp(run: LiveRun): LiveRun {
  workThroughAgenda(run);
  concludeIfDone(run);
  const stalled = (run.awaitingPast > 0 && run.awaitingPast === run.busy && run.active === 0) || undefined;
  if (stalled !== run.pass.stalled) run.progressed = true;
  run.pass.stalled = stalled;
  reviewIdleness(run);
  return run;
}

/** `earlier` is the closed pass whose results are kept. Times are epoch milliseconds. */
export function startRun(start: RunStart, earlier: RunRecord | undefined, now: number): LiveRun {
  const run = runOf(firstPass(start, earlier, now), now);
  restore(run);
  noteRun(run);
  applyOrders(run, { orders: start.orders, plan: start.plan });
  if (start.cancelled) halt(run, 'cancelled');
  return catchUp(run);
}

/** Goes on from a record that was taken while no work was under way. */
export function resumeRun(record: RunRecord, now: number): LiveRun {
  const run = runOf(unpack(record), now);
  restore(run);
  return catchUp(run);
}

/** The run that a workflow's arguments describe, whichever release wrote them. */
export function runFromInput(start: RunStart | Continued, earlier: RunRecord | null | undefined, now: number): LiveRun {
  if ('continued' in start) return resumeRun(migrateRecord(start.continued), now);
  return startRun(migrateStart(start), earlier ? migrateRecord(earlier) : undefined, now);
}

export const recordOf = (run: LiveRun): RunRecord => pack(run.pass);

function take(run: LiveRun, event: RunEvent): void {
  switch (event.type) {
    case 'settled': {
      const { jobs, calls } = run.pass;
      const job = jobs[event.id];
      if (job?.stage === 'sent') settleOrCall(run, job, settlementInLine(run, job, event));
      else if (run.calling.has(event.id)) settleCall(run, calls[event.id]!, event);
      return;
    }
    case 'line_closed':
      return run.pass.jobs[event.id] && closeLine(run, run.pass.jobs[event.id]!, event.passed);
    case 'returned':
      return takeReturn(run, event.id, event.returned);
    case 'woke':
      return wake(run);
    case 'build_missing':
      return missBuild(run, event.build);
    case 'decided':
      return applyApproval(run, event.task, event.decision);
    case 'released':
      return event.releases.forEach((one) => release(run, one));
    case 'previous_read':
      return takePrevious(run, event);
    case 'upstream_deleted':
      return watchAgain(run, event.token);
    case 'reset':
      return repeatNotices(run);
    case 'served':
      return noteServed(run, event.route);
    case 'granted':
      return takeSlots(run, event);
    case 'orders':
    case 'cancelled':
      return takeRequest(run, event);
  }
}

/** An event that comes twice, or too late, changes nothing. */
export function apply(run: LiveRun, event: RunEvent, now: number): void {
  run.now = now;
  take(run, event);
  releaseRequests(run);
  catchUp(run);
}

/** The next piece of work that may start, which then counts as running. `accepts` can hold some back. */
export function nextWork(
  run: LiveRun,
  now: number,
  accepts: (kind: LaneKind) => boolean = () => true,
): Work | undefined {
  run.now = now;
  const calls = run.dueCalls.length > 0 && accepts({ queue: DEFAULT_QUEUE, checks: false });
  if (calls) return nextCall(run);
  return run.pass.lent || run.heldRequests.length > 0 ? undefined : nextJob(run, accepts);
}

/** The sorts of work that are ready, and so were held back if `nextWork` has just given none. */
export function readyLanes(run: LiveRun): LaneKind[] {
  const lanes: LaneKind[] = [...run.lanes.values()].filter(({ size }) => size > 0);
  return run.dueCalls.length > 0 ? [...lanes, { queue: DEFAULT_QUEUE, checks: false }] : lanes;
}

/** What the driver must do, beside work. News for the keeper and for each pool is gathered into one message. */
export function takeCommands(run: LiveRun): Command[] {
  const { pass } = run;
  const commands = run.commands.splice(0);
  for (const pool of run.changedPools) commands.push(takeClaims(run, pool));
  run.changedPools.clear();
  if (run.progressed && !pass.standalone) {
    pass.serial++;
    commands.push({ type: 'progress', progress: progressOf(pass, pass.tracked) });
  }
  run.progressed = false;
  return commands;
}

/** The run has its outcome, and its callbacks are done. */
export const isOver = ({ pass }: LiveRun): boolean =>
  pass.outcome !== undefined && Object.values(pass.calls).every(({ dueAt }) => dueAt === undefined);
