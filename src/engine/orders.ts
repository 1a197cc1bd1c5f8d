// Applies what a keeper asks of a run: reruns, marks, and which tasks to report.
import type { Plan } from '../plan/plan.js';
import type { Decision } from '../protocol/report.js';
import type { OrdersMessage, RunOrder } from '../protocol/run.js';
import { halt } from './halt.js';
import { splitName } from './names.js';
import { adoptPlan, reopen, unqueue } from './reopen.js';
import { restore } from './restore.js';
import { instanceAt, type Run } from './run.js';
import { partsOf, partWhere, placesNamed, reopenedByMark, reopenedByRerun, type Parts } from './selection.js';
import { WHOLE, type Instance } from './state.js';
import { failure, finish } from './transitions.js';

type Mark = Extract<RunOrder, { type: 'mark' }>;

function rerun(run: Run, order: Extract<RunOrder, { type: 'rerun' }>): void {
  const { pass } = run;
  pass.run = { ...pass.run, rerun: Math.max(pass.run.rerun, order.rerun) };
  pass.marked = pass.alerted = undefined;
  pass.deadline = pass.plan.timeout === undefined ? undefined : run.now + pass.plan.timeout;
  unqueue(run);
  reopen(run, reopenedByRerun(run, order.selection));
  restore(run);
}

/** What a mark changes. A run's success leaves its skipped tasks alone, and a map's its skipped items. */
function partsMarked(run: Run, { tasks, as }: Mark): Parts {
  const named = tasks.length > 0 ? placesNamed(run, tasks) : run.nodes.map((node) => ({ node, item: WHOLE }));
  const parts: Parts = new Map();
  for (const [node, part] of partsOf(named)) {
    const spares = as === 'success' && part === 'all' && (tasks.length === 0 || node.record.state !== 'skipped');
    const differs = ({ state }: Instance) => state !== as && !(spares && state === 'skipped');
    const changed = partWhere(node, part, differs);
    if (changed) parts.set(node, changed);
  }
  return parts;
}

/** A task deployed since the run's Plan joins it with no edges, so that its mark is kept and nothing else runs. */
function admit(run: Run, names: string[], latest: Plan | undefined): void {
  const absent = new Set(
    names.map(splitName).flatMap(({ id, key }) => (key !== undefined || run.byId.has(id) ? [] : id)),
  );
  if (absent.size === 0) return;
  const specs = new Map(latest?.tasks.map((spec) => [spec.id, spec]));
  const added = [...absent].map((id) => {
    const { produces, allowFailure } = specs.get(id) ?? {};
    return { id, produces, allowFailure };
  });
  adoptPlan(run, { ...run.pass.plan, tasks: [...run.pass.plan.tasks, ...added] });
}

function markTasks(run: Run, order: Mark, latest: Plan | undefined): void {
  const { as, decision } = order;
  admit(run, order.tasks, latest);
  const marked = partsMarked(run, order);
  // An output is kept through a mark, so that marking the task back restores it.
  const targets = [...marked].flatMap(([node, part]) =>
    (part === 'all' ? [WHOLE] : [...part]).map((item) => ({
      id: node.spec.id,
      item,
      output: instanceAt(node, item).output,
    })),
  );
  unqueue(run);
  reopen(run, reopenedByMark(run, marked, as));
  restore(run);
  const ending = as === 'success' ? { state: as } : failure('Marked', `Marked as failed by ${decision.by}.`);
  for (const { id, item, output } of targets) {
    const node = run.byId.get(id)!;
    finish(run, node, item, { ...ending, output, decision });
    if (node.record.state === as) node.record.decision = decision;
  }
}

function markRun(run: Run, as: Mark['as'], decision: Decision): void {
  run.pass.marked = { as, decision };
  if (as === 'failed') halt(run, 'marked');
}

function mark(run: Run, order: Mark, latest: Plan | undefined): void {
  const whole = order.tasks.length === 0;
  if (!whole || order.as === 'success') markTasks(run, order, latest);
  if (whole) markRun(run, order.as, order.decision);
  else run.pass.marked = undefined;
}

/** A run that is ending takes no orders. Its keeper sees that from `applied`, and starts a new pass with them. */
export function applyOrders(run: Run, { orders, plan }: OrdersMessage): void {
  const { pass } = run;
  for (const order of orders.toSorted((a, b) => a.seq - b.seq)) {
    if (pass.halt || pass.outcome) return;
    if (order.seq <= pass.applied) continue;
    if (order.type === 'rerun') {
      if (plan && plan.version !== pass.plan.version) {
        unqueue(run);
        adoptPlan(run, plan);
      }
      rerun(run, order);
    } else if (order.type === 'mark') mark(run, order, plan);
    else pass.tracked = [...(run.tracked = new Set([...pass.tracked, ...order.tasks]))];
    pass.applied = order.seq;
    run.progressed = true;
  }
}
