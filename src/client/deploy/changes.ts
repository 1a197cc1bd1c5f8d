// What a deploy would change, in phrases.
import type { Plan } from '../../protocol/plan.js';
import { formatDate } from '../../timetable/date.js';
import { formatDuration } from '../../timetable/duration.js';
import { formatRate } from '../../timetable/rate.js';
import { describeSchedule } from '../read/dags.js';
import { differences, taskChanges } from './task-changes.js';
import { same } from '../../core/keeper/index.js';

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
    intervalsPerRun: plan.intervalsPerRun ?? 1,
    maxParallel: plan.maxParallel,
    timeout: duration(plan.timeout),
    deadline: duration(plan.deadline),
    restate: plan.restate?.map(duration).join(', '),
    owner: plan.owner,
    pools:
      plan.pools
        .map(({ name, slots, rate }) => `${name} of ${slots}${rate ? ` at ${formatRate(rate)}` : ''}`)
        .join(', ') || undefined,
  };
  return Object.fromEntries(Object.entries(settings).map(([name, value]) => [name, String(value ?? 'none')]));
}

export function changesBetween(old: Plan, plan: Plan): string[] {
  const build = differences({ build: old.build ?? 'none' }, { build: plan.build ?? 'none' });
  const apartFromVersion = [...build, ...changeOfOffsets(old, plan)];
  if (old.version === plan.version) return apartFromVersion;
  const changes = [...differences(settingsOf(old), settingsOf(plan)), ...taskChanges(old, plan)];
  return [...(changes.length > 0 ? changes : ['task code or details']), ...apartFromVersion];
}

/** The DAG among `others` that a new one may be a renaming of. */
export function findResembling(plan: Plan, others: Plan[]): string | undefined {
  const idsOf = ({ tasks }: Plan) => tasks.map(({ id }) => id).sort();
  return others.find((other) => same(other.schedule, plan.schedule) && same(idsOf(other), idsOf(plan)))?.id;
}

function changeOfOffsets(old: Plan, { timezone, offsets, zoneData }: Plan): string[] {
  if (old.timezone !== timezone || old.offsets === offsets) return [];
  return [`${timezone} follows zone data ${zoneData} from now on, and earlier dates stay as they are`];
}
