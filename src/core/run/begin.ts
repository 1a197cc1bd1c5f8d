// The pass with which a run begins.
import type { Json } from '../../base/json.js';
import type { EachSource, Plan } from '../../protocol/plan.js';
import { FORMAT } from '../../protocol/release.js';
import type { RunStart } from '../../protocol/run.js';
import { type RunRecord, unpack } from './packing.js';
import { abandon, adoptPlan } from './reopen.js';
import { runOf } from './live-run.js';
import { hasEnded, historyOf, type PassState, timesOf } from './state.js';

/** A task on its own. An input that it would get from `each` is given as one element. */
function narrow(plan: Plan, { task, inputs }: NonNullable<RunStart['only']>): Pick<PassState, 'plan' | 'given'> {
  const spec = plan.tasks.find(({ id }) => id === task);
  const given = new Map<string | undefined, Json>(Object.entries(inputs));
  const named = spec?.each?.some(({ name }) => given.has(name));
  const each = spec?.each?.flatMap((source): EachSource[] => {
    if (given.has(source.name)) return [{ name: source.name, values: [given.get(source.name)!] }];
    if (!('values' in source)) return [];
    return [named ? { name: source.name, values: source.values.slice(0, 1) } : source];
  });
  const unhooked = {
    parents: undefined,
    inputs: undefined,
    previous: undefined,
    when: undefined,
    callbacks: undefined,
    allowFailure: undefined,
  };
  const tasks = spec ? [{ ...spec, ...unhooked, each: each?.length ? each : undefined }] : [];
  return {
    plan: { ...plan, tasks, callbacks: [] },
    given: Object.fromEntries(Object.entries(inputs).map(([name, json]) => [name, { json }])),
  };
}

/** Only a rerun moves a run to the latest deploy. A mark that did so would run every task deployed since. */
export function planOfPass({ plan, orders }: RunStart, earlier: RunRecord | undefined): Plan {
  if (!earlier || orders.some(({ type }) => type === 'rerun')) return plan;
  const deployed = new Set(plan.tasks.map(({ id }) => id));
  const tasks = earlier.plan.tasks.map((spec) => ({ ...spec, removed: !deployed.has(spec.id) || undefined }));
  // The workers of its own build may be gone.
  return { ...earlier.plan, tasks, build: plan.build };
}

/** The results of a closed pass, matched to the tasks of `plan`. */
function resultsOf(earlier: RunRecord, plan: Plan, now: number): PassState['tasks'] {
  const run = runOf(unpack(earlier), now);
  abandon(run);
  adoptPlan(run, plan);
  return run.pass.tasks;
}

/** What a pass that starts from nothing must know of the approvals of the one before. */
export function askedIn(earlier: RunRecord | undefined): RunStart['asked'] {
  const asked = earlier?.plan.tasks.flatMap(({ id, kind }, position) => {
    const attempts = kind === 'approval' ? historyOf(earlier.tasks[position]!) : [];
    // A terminated pass leaves one open.
    const ended = attempts.map(({ error, state, ...rest }) => ({
      ...rest,
      state: hasEnded(state) ? state : ('cancelled' as const),
    }));
    return ended.length > 0 ? [[id, ended] as const] : [];
  });
  return asked?.length ? Object.fromEntries(asked) : undefined;
}

function endedTimes(earlier: RunRecord): PassState['ranBefore'] {
  const { startedAt, endedAt } = timesOf(earlier);
  return endedAt === undefined ? undefined : { startedAt, endedAt };
}

export function firstPass(start: RunStart, earlier: RunRecord | undefined, now: number): PassState {
  const { project, run, tracked, standalone, only } = start;
  const asked = new Map(Object.entries(start.asked ?? {}));
  const { plan, given } = only ? narrow(start.plan, only) : { plan: planOfPass(start, earlier), given: undefined };
  return {
    format: FORMAT,
    project,
    plan,
    run,
    params: start.params ?? earlier?.params,
    assetEvents: start.assetEvents ?? earlier?.assetEvents,
    positioned: start.positioned ?? earlier?.positioned,
    outputs: (start.outputs ?? earlier?.outputs) && { ...(start.outputs ?? earlier?.outputs) },
    lends: start.lends,
    tracked,
    standalone,
    given,
    pass: run.rerun,
    firstFormat2Rerun: earlier?.firstFormat2Rerun ?? 0,
    startedAt: now,
    deadline: plan.timeout === undefined ? undefined : now + plan.timeout,
    alerted: earlier?.outcome,
    ranBefore: earlier && start.orders.every(({ type }) => type !== 'rerun') ? endedTimes(earlier) : undefined,
    applied: 0,
    serial: 0,
    counter: 0,
    tasks: earlier
      ? resultsOf(earlier, plan, now)
      : plan.tasks.map(({ id }) => ({ state: 'pending', past: asked.get(id) })),
    jobs: {},
    calls: {},
  };
}
