// Gives tasks, or a whole run, the state that a person asked for.
import { canonical } from '../../base/json.js';
import type { Plan } from '../../protocol/plan.js';
import type { MarkOrder } from '../../protocol/mark.js';
import type { Decision } from '../../protocol/report.js';
import { workThroughAgenda } from './agenda.js';
import { halt } from './halt.js';
import { splitName } from './names.js';
import { noteOrigin } from './origins.js';
import { elementOf } from './outputs.js';
import { adoptPlan, reopen, unqueue } from './reopen.js';
import { restore } from './restore.js';
import { instanceAt, type LiveRun } from './live-run.js';
import { instancesNamed, partsOf, partWhere, reopenedByMark, teardownsAfter } from './selection.js';
import { hasEnded, WHOLE } from './state.js';
import { failure, finish } from './transitions.js';
import type { InstanceRef, Node } from './node.js';
import type { Parts, Reopening } from './reopening.js';
import type { Value } from '../../protocol/value.js';
import { leaveBehind } from './repairs.js';
import { noteWrite } from './writes.js';

/** An instance that a mark changes, with the output that it then has. */
interface Target extends InstanceRef {
  output?: Value;
  /** That output is not the one it had. */
  rewritten: boolean;
}

const textOf = (value: Value | undefined) => value && ('ref' in value ? JSON.stringify(value) : canonical(value.json));

/** What a mark changes. A run's success leaves its skipped tasks alone, and a map's its skipped items. */
export function targetsOf(run: LiveRun, { tasks, as, output: given, fills }: Omit<MarkOrder, 'decision'>): Target[] {
  const named = tasks.length > 0 ? instancesNamed(run, tasks) : run.nodes.map((node) => ({ node, item: WHOLE }));
  return [...partsOf(named)].flatMap(([node, part]) => {
    const { items, state: taskState, lapsed } = node.record;
    const spares =
      as === 'success' && part === 'all' && (!given || fills) && (tasks.length === 0 || taskState !== 'skipped');
    const positions = part !== 'all' ? [...part] : items?.length ? [...items.keys()] : [WHOLE];
    return positions.flatMap((item) => {
      const { state, output: own = items?.length === 0 ? { json: [] } : undefined } = instanceAt(node, item);
      if (spares && state === 'skipped') return [];
      const offered = given && part === 'all' && item !== WHOLE ? elementOf(given, item) : given;
      // An output is kept through a mark, so that marking the task back restores it.
      const output = fills ? (own ?? offered) : (offered ?? own);
      const rewritten = output !== own && textOf(output) !== textOf(own);
      return state !== as || rewritten || lapsed ? { node, item, output, rewritten } : [];
    });
  });
}

/** A task deployed since the run's Plan joins it with no edges, so that its mark is kept and nothing else runs. */
export function admit(run: LiveRun, names: string[], latest: Plan | undefined): void {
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

function carryOut(run: LiveRun, reopening: Reopening): void {
  reopen(run, reopening);
  restore(run);
}

/** The same parts, after `restore` has replaced the nodes. */
const current = (run: LiveRun, parts: Parts): Parts =>
  new Map([...parts].map(([{ spec }, part]) => [run.byId.get(spec.id)!, part]));

/** Only judging what a mark reopened tells which of it will run, and so which teardowns must follow again. */
function repeatTeardowns(run: LiveRun, reopened: Parts, marked: Parts): void {
  if (!run.nodes.some(({ spec }) => spec.teardown)) return;
  workThroughAgenda(run);
  const resumed: Parts = new Map();
  for (const [node, part] of reopened) {
    const open = partWhere(node, part, ({ state }) => !hasEnded(state));
    if (open) resumed.set(node, open);
  }
  unqueue(run);
  carryOut(run, teardownsAfter(run, resumed, marked));
}

function markTasks(run: LiveRun, order: MarkOrder, latest: Plan | undefined): void {
  const { as, decision } = order;
  admit(run, order.tasks, latest);
  const targets = targetsOf(run, order);
  if (targets.length === 0) return;
  const marked = partsOf(targets);
  const rewritten = new Set<Node>(targets.flatMap((target) => (target.rewritten ? target.node : [])));
  unqueue(run);
  const reopening = reopenedByMark(run, marked, as, rewritten);
  const replaced = targets.filter(({ node, item, rewritten }) => rewritten && instanceAt(node, item).output);
  leaveBehind([...partsOf(replaced).keys()], reopening.parts, 'only');
  carryOut(run, reopening);
  const ending = as === 'success' ? { state: as } : failure('Marked', `Marked as failed by ${decision.by}.`);
  for (const { node: former, item, output } of targets) {
    const node = run.byId.get(former.spec.id)!;
    if (rewritten.has(former)) {
      noteOrigin(node, { version: (latest ?? run.pass.plan).version });
      noteWrite(run, node);
    }
    finish(run, node, item, { ...ending, output, decision });
    if (node.record.state === as) node.record.decision = decision;
  }
  repeatTeardowns(run, current(run, reopening.parts), current(run, marked));
}

function markRun(run: LiveRun, as: MarkOrder['as'], decision: Decision): void {
  run.pass.marked = { as, decision };
  if (as === 'failed') halt(run, 'marked');
}

export function mark(run: LiveRun, order: MarkOrder, latest: Plan | undefined): void {
  const whole = order.tasks.length === 0;
  if (!whole || order.as === 'success') markTasks(run, order, latest);
  if (whole) markRun(run, order.as, order.decision);
  else run.pass.marked = undefined;
}
