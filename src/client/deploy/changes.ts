// What a deploy would change, in phrases.
import type { Plan } from '../../protocol/plan.js';
import { formatDate } from '../../timetable/date.js';
import { formatDuration } from '../../timetable/duration.js';
import { describeSchedule } from '../read/dags.js';
import { same } from '../../core/keeper/index.js';

const NAMED_TASKS = 5;

function settingsOf(plan: Plan): Record<string, string> {
  const date = (time?: number) => (time === undefined ? undefined : formatDate(time, plan));
  const duration = (ms?: number) => (ms ? formatDuration(ms) : undefined);
  const settings = {
    schedule: describeSchedule(plan),
    timezone: plan.timezone,
    start: date(plan.start),
    end: date(plan.end),
    catchup: plan.catchup,
    delay: duration(plan.delay),
    maxActiveRuns: plan.maxActiveRuns,
    maxParallel: plan.maxParallel,
    timeout: duration(plan.timeout),
    deadline: duration(plan.deadline),
    owner: plan.owner,
    pools: plan.pools.map(({ name, slots }) => `${name} of ${slots}`).join(', ') || undefined,
  };
  return Object.fromEntries(Object.entries(settings).map(([name, value]) => [name, String(value ?? 'none')]));
}

/** Each task's place in the graph and its policy, free of positions, which shift when a task is added. */
function shapesOf({ tasks, policies }: Plan): Map<string, unknown> {
  return new Map(
    tasks.map(({ id, parents = [], policy = 0, rule, kind }) => [
      id,
      { kind, rule, policy: policies[policy], parents: parents.map((parent) => tasks[parent]?.id).sort() },
    ]),
  );
}

export function changesBetween(old: Plan, plan: Plan): string[] {
  const offsets = changeOfOffsets(old, plan);
  if (old.version === plan.version) return offsets;
  const [before, after] = [settingsOf(old), settingsOf(plan)];
  const changes = Object.keys(after)
    .filter((name) => before[name] !== after[name])
    .map((name) => `${name}: ${before[name]} -> ${after[name]}`);

  const [was, is] = [shapesOf(old), shapesOf(plan)];
  const groups = {
    added: [...is.keys()].filter((id) => !was.has(id)),
    removed: [...was.keys()].filter((id) => !is.has(id)),
    changed: [...is.keys()].filter((id) => was.has(id) && !same(was.get(id), is.get(id))),
  };
  for (const [verb, ids] of Object.entries(groups)) {
    if (ids.length > 0)
      changes.push(ids.length > NAMED_TASKS ? `${ids.length} tasks ${verb}` : `${verb} ${ids.join(', ')}`);
  }
  return [...(changes.length > 0 ? changes : ['task code or details']), ...offsets];
}

function changeOfOffsets(old: Plan, { timezone, offsets, zoneData }: Plan): string[] {
  if (old.timezone !== timezone || old.offsets === offsets) return [];
  return [`${timezone} follows zone data ${zoneData} from now on, and earlier dates stay as they are`];
}
