import { relative } from 'node:path';
import { checkSystem } from '../define/compile/system.js';
import { drawDag, drawSystem } from '../client/read/draw.js';
import type { Plan } from '../protocol/plan.js';
import type { IsoInterval } from '../protocol/report.js';
import { describeRule } from '../timetable/intervals.js';
import { listIntervals } from '../timetable/list.js';
import type { Globals } from './command.js';
import { failOn, findDag, loadSome } from './definitions.js';
import { formatIntervals } from './format/overview.js';
import { colors, count, indent, plainLines, table } from './format/text.js';
import { report, reserveStdout, warn } from './output.js';
import { findEarlyWaits } from '../define/compile/early-waits.js';
import { formatFault } from '../define/compile/fault.js';

function scheduleOf({ schedule, onAssets }: Plan): string {
  return schedule
    ? describeRule(schedule)
    : onAssets
      ? `on ${onAssets.when} of ${onAssets.assets.join(', ')}`
      : 'manual';
}

export async function check(flags: Globals, path: string): Promise<void> {
  const loaded = await loadSome(path);
  const fileOf = new Map(loaded.dags.map(({ file, plan }) => [plan.id, file]));
  const between = checkSystem(loaded.dags.map(({ plan }) => plan));
  const faults = [...loaded.faults, ...between.map((fault) => ({ file: fileOf.get(fault.dagId ?? ''), ...fault }))];
  const dags = loaded.dags.map(({ file, plan }) => ({
    dagId: plan.id,
    file,
    version: plan.version,
    schedule: scheduleOf(plan),
    timezone: plan.timezone,
    tasks: plan.tasks.length,
  }));
  const warnings = findEarlyWaits(loaded.dags.map(({ plan }) => plan));
  failOn(faults);
  for (const warning of warnings) warn(formatFault(warning));
  report(flags, { dags, faults, warnings }, () => {
    const rows = dags.map((dag) => [dag.dagId, dag.schedule, dag.timezone, dag.tasks, relative('.', dag.file)]);
    const verdict = faults.length > 0 ? colors.red(`${count(faults.length, 'fault')}.`) : colors.green('No faults.');
    return rows.length > 0 ? `${table(['DAG', 'SCHEDULE', 'ZONE', 'TASKS', 'FILE'], rows)}\n\n${verdict}` : verdict;
  });
}

async function plansAt(path: string, dagId: string | undefined): Promise<Plan[]> {
  const loaded = await loadSome(path);
  failOn(loaded.faults);
  return (dagId === undefined ? loaded.dags : [findDag(loaded, path, dagId)]).map(({ plan }) => plan);
}

export async function graph(flags: Globals & { dag?: string; format: 'text' | 'mermaid' | 'dot' }, path: string) {
  reserveStdout();
  const plans = await plansAt(path, flags.dag);
  const edges = plans.map(({ id, tasks }) => {
    const named = tasks.map(({ id, parents = [] }) => ({ id, parents: parents.map((parent) => tasks[parent]?.id) }));
    return [id, named] as const;
  });
  report(flags, Object.fromEntries(edges), () => {
    const [first] = plans;
    if (!first) return '';
    return plainLines(plans.length > 1 ? drawSystem(plans, flags.format) : drawDag(first, flags.format)).trimEnd();
  });
}

export async function intervals(flags: Globals & { dag?: string; from?: string; count: number }, path: string) {
  const plans = await plansAt(path, flags.dag);
  const lists = plans.map((plan): [Plan, IsoInterval[]] => [plan, listIntervals(plan, flags)]);
  report(flags, Object.fromEntries(lists.map(([plan, list]) => [plan.id, list])), () =>
    lists
      .map(([plan, list]) => {
        const none = plan.schedule ? 'none: the schedule has ended' : 'none: it has no time schedule';
        const title = `${colors.bold(plan.id)} (${plainLines(scheduleOf(plan))}, ${plan.timezone})`;
        return `${title}\n${indent(formatIntervals(list, plan.timezone) || none)}`;
      })
      .join('\n\n'),
  );
}
