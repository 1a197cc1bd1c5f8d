import { describeRule } from '../../timetable/intervals.js';
import { type DrawFormat, type Drawing, type DrawnNode, RENDERERS } from './drawing.js';
import type { Plan, PlanTask } from '../../protocol/plan.js';
import { policyOf } from '../../protocol/policy.js';
import { waitsOf } from '../../protocol/reads.js';
import { formatDuration } from '../../timetable/duration.js';

export type { DrawFormat };

/** One DAG's tasks and the edges between them. */
export function drawDag(plan: Plan, format: DrawFormat): string {
  const nodes = plan.tasks.map((task): DrawnNode => ({
    name: task.id,
    shape: task.each ? 'stack' : task.kind && ['sensor', 'waitFor', 'approval'].includes(task.kind) ? 'round' : 'box',
    notes: notesOn(plan, task),
    parents: (task.parents ?? []).map((node) => ({ node, label: edgeLabel(task, node) })),
  }));
  return RENDERERS[format]({
    title: plan.id,
    subtitle: `${scheduleOf(plan)}, ${counted(nodes.length, 'task')}`,
    nodes,
  });
}

/** The DAGs and assets, joined by waits and by what produces and starts on what. */
export function drawSystem(plans: Plan[], format: DrawFormat): string {
  const drawing: Drawing = { title: counted(plans.length, 'DAG'), nodes: [] };
  const positions = new Map<string, number>();
  const place = (name: string, shape: DrawnNode['shape'], notes: string[]) => {
    const key = `${shape} ${name}`;
    if (!positions.has(key)) positions.set(key, drawing.nodes.push({ name, shape, notes, parents: [] }) - 1);
    return positions.get(key)!;
  };
  const join = (node: number, child: number, label?: string) => {
    const { parents } = drawing.nodes[child]!;
    if (!parents.some((parent) => parent.node === node && parent.label === label)) parents.push({ node, label });
  };
  const dags = plans.map((plan) => place(plan.id, 'box', [scheduleOf(plan), counted(plan.tasks.length, 'task')]));
  for (const [index, { onAssets, tasks }] of plans.entries()) {
    for (const asset of onAssets?.assets ?? []) join(place(asset, 'store', ['asset']), dags[index]!);
    for (const { waitFor, produces = [] } of tasks) {
      for (const { dag, task } of waitsOf({ waitFor })) {
        join(place(dag, 'box', ['defined elsewhere']), dags[index]!, `waits${task ? ` for ${task}` : ''}`);
      }
      for (const asset of produces) join(dags[index]!, place(asset, 'store', ['asset']));
    }
  }
  return RENDERERS[format](drawing);
}

const counted = (count: number, noun: string) => `${count} ${noun}${count === 1 ? '' : 's'}`;

function scheduleOf({ schedule, onAssets, timezone }: Plan): string {
  if (schedule) return `${describeRule(schedule)}${schedule.kind === 'every' ? '' : ` in ${timezone}`}`;
  if (!onAssets) return 'manual';
  return onAssets.assets.length === 1 ? 'on its asset' : `on ${onAssets.when} of its assets`;
}

function notesOn(plan: Plan, task: PlanTask): string[] {
  const { pool } = policyOf(plan, task);
  return [
    task.waitFor ? `waits for ${[task.waitFor.dag].flat().join(', ')}` : task.kind,
    task.external && `${task.external.type} on ${task.external.taskQueue}`,
    task.each && 'mapped',
    task.rule,
    task.teardown && 'teardown',
    task.allowFailure && 'may fail',
    task.waitFor?.lookback && `looks back ${formatDuration(task.waitFor.lookback)}`,
    task.previous && 'reads previous',
    task.dependsOnPast && 'depends on past',
    pool && `pool ${pool}`,
    task.produces && `produces ${task.produces.join(' and ')}`,
  ].filter((note) => typeof note === 'string');
}

function edgeLabel({ when, each }: PlanTask, parent: number): string | undefined {
  const values = when
    ?.filter(({ task }) => task === parent)
    .map(({ value }) => (typeof value === 'string' ? value : JSON.stringify(value)));
  if (values?.length) return `when ${values.join(' and ')}`;
  return each?.some((source) => 'task' in source && source.task === parent) ? 'each' : undefined;
}
