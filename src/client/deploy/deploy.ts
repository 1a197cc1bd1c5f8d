import { checkSystem, setAside } from '../../define/compile/system.js';
import { loadDags } from '../../define/load/load.js';
import type { Plan } from '../../protocol/plan.js';
import { FORMAT } from '../../protocol/release.js';
import { subscribeToAsset } from '../../temporal/asset.js';
import { readKeeper, requestSignal, signalKeeper, startKeeper } from '../../temporal/keeper.js';
import { type DagSchedule, listSchedules, readSchedule, writeSchedule } from '../../temporal/schedule.js';
import { changesBetween } from './changes.js';
import type { ClientContext } from '../../temporal/context.js';
import { saveFaults } from '../read/faults.js';
import { mapCalls } from '../../temporal/map-calls.js';
import { awaitListing } from '../operate/lifecycle.js';
import { resizePool } from '../read/pools.js';
import { momentAfter, retire } from './retire.js';
import type { DeployedDag, DeployOptions, DeployReport } from '../types.js';
import type { Deployment } from '../../protocol/deployment.js';
import type { Fault } from '../../protocol/fault.js';
import {
  owed,
  createLedger,
  deploy as deployTo,
  replaceLostLedger,
  countAll,
  refuse,
  isRetired,
  type Ledger,
} from '../../core/keeper/index.js';

export async function deploy(ctx: ClientContext, path: string, options: DeployOptions): Promise<DeployReport> {
  const { dryRun = false, prune = false } = options;
  const { temporal, project } = ctx;
  const loaded = await loadDags(path);
  if (loaded.dags.length + loaded.faults.length === 0) {
    const fix = prune ? ' To stop the last DAG of a project, use `tempodag pause` or `tempodag delete`.' : '';
    refuse(`${path} holds no DAG, so nothing was changed. Name a DAG file, or the folder that has them.${fix}`);
  }
  const inPath = new Set(loaded.dags.map(({ plan }) => plan.id));
  const ids = [...new Set([...inPath, ...(await listSchedules(temporal)).keys()])];
  const schedules = new Map(await mapCalls(ids, async (id) => [id, await readSchedule(temporal, id)] as const));
  const others = ids.flatMap((id) => (inPath.has(id) ? [] : (schedules.get(id)?.deployment ?? [])));

  // A file that did not load may hold any DAG, so nothing is pruned beside one.
  const pruned = prune && loaded.faults.length === 0 ? others.filter((other) => other.project === project) : [];
  const staying = others.filter((other) => other.retired ?? !pruned.includes(other));
  const plans = loaded.dags.map(({ plan }) => plan);
  const fileOf = new Map(loaded.dags.map(({ file, plan }) => [plan.id, file]));
  const seen = (deployments: Deployment[]) => deployments.map((other) => asSeenFrom(project, other));
  const { sound, clashes } = setAside(
    plans,
    [
      ...plans.flatMap((plan) => ownershipFault(plan, schedules.get(plan.id), project)),
      ...checkSystem(plans, seen(staying)),
    ],
    seen([...schedules.values()].flatMap((schedule) => schedule?.deployment ?? [])),
  );
  const faults = [...loaded.faults, ...clashes.map((fault) => ({ file: fileOf.get(fault.dagId ?? ''), ...fault }))];

  const steps = await mapCalls(sound, (plan) => planStep(ctx, plan, schedules.get(plan.id)));
  const absent = faults.length === 0 ? pruned : [];
  const retiring = absent.flatMap(({ plan, retired }) => (retired ? [] : plan));
  if (!dryRun) {
    await carryOut(ctx, steps, staying);
    await mapCalls(absent, (old) => retire(ctx, old));
    if (retiring.length > 0) await awaitListing(ctx, (listed) => retiring.every(({ id }) => listed.get(id)?.retired));
    await saveFaults(ctx, faults);
  }
  const gone = retiring.map(({ id, version }): DeployedDag => ({
    dagId: id,
    action: 'pruned',
    version,
    changes: [],
    runsDue: 0,
  }));
  return { dryRun, dags: [...steps.map(({ report }) => report), ...gone], faults };
}

function ownershipFault({ id }: Plan, schedule: DagSchedule | undefined, project: string): Fault[] {
  const owner = schedule?.deployment?.project;
  if (!schedule || owner === project) return [];
  return [
    owner === undefined
      ? { dagId: id, cause: 'A Temporal Schedule that is not a DAG has this id.', fix: 'Give the DAG another id.' }
      : {
          dagId: id,
          cause: `The project "${owner}" has deployed a DAG with this id, and this is "${project}".`,
          fix: `Give it another id, or deploy with --project "${owner}" if they are the same project.`,
        },
  ];
}

/** Another project's DAGs can be waited for, but its pools and assets are its own. A retired DAG needs nothing of others. */
function asSeenFrom(project: string, { plan, project: owner, retired }: Deployment): Plan {
  if (owner === project && !retired) return plan;
  const tasks = plan.tasks.map(({ produces, waitFor, ...task }) => (retired ? task : { ...task, waitFor }));
  return { ...plan, pools: [], onAssets: undefined, tasks };
}

interface Step {
  old?: Deployment;
  deployment: Deployment;
  keeperIsCurrent: boolean;
  scheduleIsCurrent: boolean;
  report: DeployedDag;
}

async function planStep({ temporal, project }: ClientContext, plan: Plan, schedule?: DagSchedule): Promise<Step> {
  const now = Date.now();
  const old = schedule?.deployment;
  const deployment: Deployment =
    old?.plan.version === plan.version && !old.retired
      ? old
      : { format: FORMAT, project, plan, deployedAt: momentAfter(old) };
  const keeper = await readKeeper(temporal, plan.id);
  const kept = old || keeper?.open ? keeper?.state : undefined;
  const keeperIsCurrent =
    deployment === old && keeper?.open === true && kept?.dag.version === plan.version && !isRetired(kept);

  const ledger: Ledger = kept ?? (old ? replaceLostLedger(old, now) : createLedger(deployment));
  deployTo(ledger, deployment, now);
  const due = schedule?.paused && !old?.retired ? [] : owed(ledger, now).filter(({ run }) => !run);
  const report: DeployedDag = {
    dagId: plan.id,
    action: !old ? 'created' : deployment === old ? 'unchanged' : 'updated',
    version: plan.version,
    changes: old ? [...(old.retired ? ['no longer retired'] : []), ...changesBetween(old.plan, plan)] : [],
    runsDue: countAll(ledger, due),
  };
  return { old, deployment, keeperIsCurrent, scheduleIsCurrent: deployment === old && !schedule?.outdated, report };
}

/** In an order that lets no run start before what it relies on is in place. Any step can be repeated. */
async function carryOut(ctx: ClientContext, steps: Step[], staying: Deployment[]): Promise<void> {
  const { temporal, project } = ctx;
  const plans = steps.map(({ deployment }) => deployment.plan);
  const pools = new Map(plans.flatMap((plan) => plan.pools.map(({ name, slots }) => [name, slots])));
  await mapCalls([...pools], ([name, slots]) => resizePool(ctx, name, slots));

  await mapCalls(steps, async ({ deployment, keeperIsCurrent, report: { dagId, action } }) => {
    if (action === 'created') await startKeeper(temporal, deployment);
    else if (!keeperIsCurrent) await signalKeeper(temporal, dagId, requestSignal({ type: 'deploy', deployment }));
    for (const asset of deployment.plan.onAssets?.assets ?? []) await subscribeToAsset(temporal, project, asset, dagId);
  });

  await trackAwaitedTasks(ctx, [...plans, ...staying.map(({ plan }) => plan)]);

  await mapCalls(steps, async ({ old, deployment, scheduleIsCurrent, report: { dagId } }) => {
    if (!scheduleIsCurrent) await writeSchedule(temporal, deployment, old);
    // Until now, a new keeper has found no Schedule, and taken that for a pause. A retired one's was paused.
    if (!old || old.retired) await signalKeeper(temporal, dagId, requestSignal({ type: 'nudge' }));
  });
  await awaitListing(ctx, (listed) => plans.every(({ id }) => listed.get(id)?.retired === false));
}

/** Has keepers record the tasks that others wait for, so that those outlive Temporal's retention. */
async function trackAwaitedTasks({ temporal }: ClientContext, plans: Plan[]): Promise<void> {
  const waits = plans.flatMap(({ tasks }) => tasks.flatMap(({ waitFor }) => (waitFor?.task ? waitFor : [])));
  await mapCalls([...new Set(waits.map(({ dag }) => dag))], async (dagId) => {
    const tracked = (await readKeeper(temporal, dagId))?.state.tracked ?? [];
    const tasks = waits.flatMap(({ dag, task = '' }) => (dag === dagId && !tracked.includes(task) ? task : []));
    if (tasks.length > 0) await signalKeeper(temporal, dagId, requestSignal({ type: 'track', tasks }));
  });
}
