// Applies what a keeper asks of a run: reruns, marks, and which tasks to report.
import { isSameRelease } from '../../protocol/fit.js';
import { type OrdersMessage, reasonOfOrder, type RerunOrder } from '../../protocol/run.js';
import { keepReplaced } from './earlier.js';
import { mark } from './marks.js';
import { lookUp } from './names.js';
import { adoptPlan, reopen, unqueue } from './reopen.js';
import { restore } from './restore.js';
import type { LiveRun } from './live-run.js';
import { reopenedByOrder } from './repairs.js';

function rerun(run: LiveRun, order: RerunOrder): void {
  const { pass } = run;
  // The orders with which a pass starts have its own count, and its keeper has weighed their reasons.
  if (order.rerun > pass.run.rerun) pass.run = { ...pass.run, rerun: order.rerun, reason: reasonOfOrder(order) };
  pass.marked = pass.alerted = undefined;
  pass.deadline = pass.plan.timeout === undefined ? undefined : run.now + pass.plan.timeout;
  unqueue(run);
  reopen(run, reopenedByOrder(run, order));
  restore(run);
}

/** A run that is ending takes no orders. Its keeper sees that from `applied`, and starts a new pass with them. */
export function applyOrders(run: LiveRun, { orders, plan, ahead }: OrdersMessage): void {
  const { pass } = run;
  // A task that the run lacks cannot start, and only the keeper's order brings the Plan that has it.
  const tasks = ahead?.tasks.filter((name) => lookUp(run, name)) ?? [];
  if (ahead && tasks.length > 0 && !pass.halt && !pass.outcome) mark(run, { ...ahead, tasks }, undefined);
  for (const order of orders.toSorted((a, b) => a.seq - b.seq)) {
    if (pass.halt || pass.outcome) return;
    if (order.seq <= pass.applied) continue;
    if (order.type === 'rerun') {
      if (order.rerun > pass.run.rerun) keepReplaced(pass, run.now);
      if (plan && !isSameRelease(pass.plan, plan)) {
        unqueue(run);
        adoptPlan(run, plan);
      }
      rerun(run, order);
    } else if (order.type === 'mark') mark(run, order, plan);
    else if (order.type === 'resume') pass.lent = undefined;
    else pass.tracked = [...(run.tracked = new Set([...pass.tracked, ...order.tasks]))];
    pass.applied = order.seq;
    run.progressed = true;
  }
}
