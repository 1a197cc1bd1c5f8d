// A rerun or a mark must know which tasks have run, so it waits until the run's lines have closed. Nothing starts
// meanwhile, and what it is going to stop is told at once.
import type { MarkOrder } from '../../protocol/mark.js';
import type { HeldRequest } from './driver.js';
import { halt } from './halt.js';
import { abort } from './jobs.js';
import type { LiveRun } from './live-run.js';
import { targetsOf } from './marks.js';
import { lookUp } from './names.js';
import type { Node } from './node.js';
import { applyOrders } from './orders.js';
import { partsOf } from './selection.js';
import type { Job } from './state.js';
import { workThroughAgenda } from './agenda.js';

const sentJobs = ({ pass }: LiveRun): Job[] => Object.values(pass.jobs).filter(({ stage }) => stage === 'sent');
const openLines = (run: LiveRun): Job[] => sentJobs(run).filter(({ line }) => line);

function abortSent(run: LiveRun, isStopped: (node: Node, job: Job) => boolean): void {
  for (const job of sentJobs(run)) {
    const node = run.byId.get(job.taskId);
    if (node && isStopped(node, job)) abort(run, job);
  }
}

function abortMarked(run: LiveRun, mark: MarkOrder): void {
  const tasks = mark.tasks.filter((name) => lookUp(run, name));
  if (tasks.length === 0 && mark.tasks.length > 0) return;
  const parts = partsOf(targetsOf(run, { ...mark, tasks }));
  abortSent(run, (node, { members }) => {
    const part = tasks.length > 0 || !node.spec.teardown ? parts.get(node) : undefined;
    return part !== undefined && members.every((item) => item === null || part === 'all' || part.has(item));
  });
}

function abortStopped(run: LiveRun, request: HeldRequest): void {
  if (request.type === 'cancelled') return abortSent(run, ({ spec }) => !spec.teardown);
  for (const order of [...request.orders, request.ahead]) if (order?.type === 'mark') abortMarked(run, order);
}

function carryOut(run: LiveRun, request: HeldRequest): void {
  if (request.type === 'cancelled') halt(run, 'cancelled');
  else applyOrders(run, request);
}

export function takeRequest(run: LiveRun, request: HeldRequest): void {
  if (run.heldRequests.length === 0) {
    const changesTasks =
      request.type === 'orders' &&
      (request.ahead ?? request.orders.find(({ type }) => ['rerun', 'mark'].includes(type)));
    const lines = changesTasks && run.formsLines ? openLines(run) : [];
    if (lines.length === 0) return carryOut(run, request);
    for (const { id } of lines) run.commands.push({ type: 'close_line', id });
  }
  run.heldRequests.push(request);
  // A run that is ending takes no mark, and its teardown must go on.
  if (!run.pass.halt) abortStopped(run, request);
}

/** Call it after each event. */
export function releaseRequests(run: LiveRun): void {
  if (run.heldRequests.length === 0 || openLines(run).length > 0) return;
  for (const request of run.heldRequests.splice(0)) {
    workThroughAgenda(run);
    carryOut(run, request);
  }
}
