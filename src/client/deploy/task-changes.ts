// What a deploy would change in a DAG's tasks and edges, in phrases.
import type { Plan, PlanTask } from '../../protocol/plan.js';
import { policyOf } from '../../protocol/policy.js';
import { formatDuration } from '../../timetable/duration.js';

const MOST_NAMED = 20;

function few(names: string[]): string {
  const more = names.length - MOST_NAMED;
  return names.slice(0, MOST_NAMED).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

/** A task as a reviewer would read it, free of positions, which shift when a task is added. */
function settingsOf(plan: Plan, task: PlanTask): Record<string, string> {
  const { kind = 'task', rule = 'all_success', inputs = [], each = [], when = [], waitFor, produces = [] } = task;
  const { retries, retryDelay, retryBackoff, maxRetryDelay, timeout, pool, priority, queue } = policyOf(plan, task);
  const idAt = (position: number) => plan.tasks[position]!.id;
  const duration = (ms?: number) => (ms === undefined ? undefined : formatDuration(ms));
  const lists = each.map((source) => {
    const list =
      'task' in source ? idAt(source.task) + (source.keyed ? ', by key' : '') : `${source.values.length} values`;
    return `${source.name ?? 'after'} from each(${list})`;
  });
  const named = inputs.map(
    (input) => `${input.name} from ${'task' in input ? idAt(input.task) : `[${few(input.tasks.map(idAt))}]`}`,
  );
  const earlier = task.previous?.map((input) => `${input.name} from previous(${input.task})`) ?? [];
  const settings = {
    kind,
    inputs: few([...named, ...lists, ...earlier].sort()),
    when: few(when.map(({ task: branch, value }) => `${idAt(branch)} is ${JSON.stringify(value)}`)),
    rule,
    waitFor: waitFor && [few([waitFor.dag].flat()), waitFor.task].filter(Boolean).join('/'),
    lookback: duration(waitFor?.lookback),
    onChange: waitFor ? (waitFor.onChange ?? 'rerun') : task.previous?.map(({ onChange }) => onChange).join(),
    produces: few(produces),
    allowFailure: task.allowFailure ?? false,
    teardown: task.teardown ?? false,
    dependsOnPast: task.dependsOnPast ?? false,
    batch: task.batch,
    every: duration(task.every),
    ...{ retries, retryDelay: duration(retryDelay), retryBackoff, maxRetryDelay: duration(maxRetryDelay) },
    ...{ timeout: duration(timeout), pool, priority, queue },
  };
  return Object.fromEntries(Object.entries(settings).map(([name, value]) => [name, String(value ?? '') || 'none']));
}

export const differences = (before: Record<string, string>, after: Record<string, string>): string[] =>
  Object.keys(after)
    .filter((name) => before[name] !== after[name])
    .map((name) => `${name}: ${before[name]} -> ${after[name]}`);

const edgesOf = ({ tasks }: Plan): Set<string> =>
  new Set(tasks.flatMap(({ id, parents = [] }) => parents.map((parent) => `${tasks[parent]!.id} -> ${id}`)));

function listed(verb: string, these: Iterable<string>, notIn: { has(name: string): boolean }): string[] {
  const names = [...these].filter((name) => !notIn.has(name));
  return names.length > 0 ? [`${verb} ${few(names)}`] : [];
}

export function taskChanges(old: Plan, plan: Plan): string[] {
  const byId = ({ tasks }: Plan) => new Map(tasks.map((task) => [task.id, task]));
  const [was, is] = [byId(old), byId(plan)];
  const [edgesBefore, edgesAfter] = [edgesOf(old), edgesOf(plan)];
  const changed = [...is].flatMap(([id, task]) => {
    const phrases = was.has(id) ? differences(settingsOf(old, was.get(id)!), settingsOf(plan, task)) : [];
    return phrases.length > 0 ? `changed ${id} (${phrases.join('; ')})` : [];
  });
  const more = changed.length - MOST_NAMED;
  return [
    ...listed('added', is.keys(), was),
    ...listed('removed', was.keys(), is),
    ...changed.slice(0, MOST_NAMED),
    ...(more > 0 ? [`changed ${more} more tasks`] : []),
    ...listed('edges added:', edgesAfter, edgesBefore),
    ...listed('edges removed:', edgesBefore, edgesAfter),
  ];
}
