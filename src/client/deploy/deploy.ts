import { serverNow } from '../../base/clock.js';
import { checkSystem, setAside } from '../../define/compile/system.js';
import { loadDags, type Loaded } from '../../define/load/load.js';
import type { Plan } from '../../protocol/plan.js';
import { type PoolSize, sameSize } from '../../protocol/pool.js';
import { FORMAT } from '../../protocol/release.js';
import { subscribeToAsset } from '../../temporal/asset.js';
import { readKeeper, requestSignal, signalKeeper, startKeeper } from '../../temporal/keeper.js';
import { type DagSchedule, listSchedules, readSchedule } from '../../temporal/schedule.js';
import { findBlockedRuns } from './blocked-runs.js';
import { changesBetween, findResembling } from './changes.js';
import type { ClientContext } from '../../temporal/context.js';
import { saveFaults } from '../read/faults.js';
import { mapCalls } from '../../temporal/map-calls.js';
import { awaitListing } from '../operate/lifecycle.js';
import { resizePool } from '../read/pools.js';
import { install, tellKeeper } from './install.js';
import { effectsOfStart } from './moved-start.js';
import { withOffsets } from './offsets.js';
import { lengthFaults } from './name-lengths.js';
import { momentAfter, retire } from './retire.js';
import { endKeeper, endStrayKeepers } from './strays.js';
import type { DeployedDag, DeployOptions, DeployReport } from '../types/index.js';
import { readBuild } from '../../protocol/build.js';
import { type Deployment, versionsBefore } from '../../protocol/deployment.js';
import { isSameRelease } from '../../protocol/fit.js';
import type { Fault } from '../../protocol/fault.js';
import {
  countAll,
  createLedger,
  deploy as deployTo,
  deploymentMark,
  isMarked,
  type Ledger,
  owed,
  refuse,
  replaceLostLedger,
  same,
} from '../../core/keeper/index.js';
import { waitsOf } from '../../protocol/reads.js';
import { findEarlyWaits } from '../../define/compile/early-waits.js';

/** For `dev`, which deploys just what its worker has loaded from the path. */
export interface PreloadedDeployOptions extends DeployOptions {
  loaded?: Loaded;
}

export async function deploy(ctx: ClientContext, path: string, options: PreloadedDeployOptions): Promise<DeployReport> {
  const { dryRun = false, prune = false } = options;
  const { temporal, project } = ctx;
  const build = readBuild(options.build ?? process.env.TEMPODAG_BUILD);
  const loaded = options.loaded ?? (await loadDags(path));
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
      ...plans.flatMap((plan) => lengthFaults(plan, project)),
      ...checkSystem(plans, seen(staying)),
    ],
    seen([...schedules.values()].flatMap((schedule) => schedule?.deployment ?? [])),
  );
  const faults = [...loaded.faults, ...clashes.map((fault) => ({ file: fileOf.get(fault.dagId ?? ''), ...fault }))];

  const steps = await mapCalls(sound, (plan) =>
    planStep(ctx, build === undefined ? plan : { ...plan, build }, schedules.get(plan.id), options),
  );
  const absent = faults.length === 0 ? pruned : [];
  const retiring = absent.flatMap(({ plan, retired }) => (retired ? [] : plan));
  const overtaken = new Set<string>();
  if (!dryRun) {
    for (const dagId of await carryOut(ctx, steps, staying)) overtaken.add(dagId);
    await mapCalls(absent, async (old) => {
      if (!(await retire(ctx, old, schedules.get(old.plan.id)))) overtaken.add(old.plan.id);
    });
    const retired = retiring.filter(({ id }) => !overtaken.has(id));
    if (retired.length > 0) await awaitListing(ctx, (listed) => retired.every(({ id }) => listed.get(id)?.retired));
    if (prune) await endStrayKeepers(ctx, new Set(ids.filter((id) => schedules.get(id)?.deployment)));
    await saveFaults(ctx, faults);
  }
  const gone = retiring.map(({ id, version }): DeployedDag => ({
    dagId: id,
    action: 'pruned',
    version,
    changes: [],
    runsDue: 0,
  }));
  const dags = [...steps.map(({ report }) => report), ...gone].filter(({ dagId }) => !overtaken.has(dagId));
  const left = others.flatMap((other) => (other.project === project ? other.plan : []));
  for (const { report, deployment } of steps) {
    const resembles = report.action === 'created' && report.runsDue > 1 && findResembling(deployment.plan, left);
    if (resembles) report.resembles = resembles;
  }
  if (dryRun) {
    const blocked = await findBlockedRuns(ctx, path, [
      ...steps.flatMap(({ schedule, deployment: { plan } }) =>
        schedule?.deployment ? { old: schedule.deployment.plan, plan } : [],
      ),
      ...retiring.map((old) => ({ old, plan: { ...old, version: '', build, tasks: [] } })),
    ]);
    for (const report of dags) report.blockedRuns = blocked.get(report.dagId) ?? [];
  }
  return {
    dryRun,
    build,
    dags,
    warnings: findEarlyWaits(sound, seen(staying)),
    faults: [...faults, ...[...overtaken].map((id) => overtakenFault(id, fileOf.get(id)))],
  };
}

const overtakenFault = (dagId: string, file?: string): Fault => ({
  file,
  dagId,
  cause: 'Another command changed this DAG during the deploy, and its change stands.',
  fix: 'Deploy again if this is the version that you want.',
});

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
  schedule?: DagSchedule;
  deployment: Deployment;
  /** Another project left a keeper with this id and no Schedule. */
  keeperIsForeign: boolean;
  keeperIsCurrent: boolean;
  scheduleIsCurrent: boolean;
  report: DeployedDag;
}

async function planStep(
  { temporal, project }: ClientContext,
  compiled: Plan,
  schedule: DagSchedule | undefined,
  options: DeployOptions,
): Promise<Step> {
  const now = serverNow();
  const old = schedule?.deployment;
  const keeper = await readKeeper(temporal, compiled.id);
  const keeperIsForeign = !old && keeper?.open === true && keeper.state.project !== project;
  const kept = old || (keeper?.open && !keeperIsForeign) ? keeper?.state : undefined;
  const plan = withOffsets(compiled, old?.plan.offsets === undefined ? kept?.dag : old.plan, now);
  const deployment: Deployment =
    old && isSameRelease(old.plan, plan) && old.plan.offsets === plan.offsets && !old.retired
      ? old
      : {
          format: FORMAT,
          project,
          plan,
          deployedAt: momentAfter(old),
          ...(old && { earlier: versionsBefore(plan, old) }),
        };
  const keeperIsCurrent = keeper?.open === true && isMarked(deployment, deploymentMark(keeper.state));

  const ledger: Ledger = kept ?? (old ? replaceLostLedger(old, now) : createLedger(deployment));
  deployTo(ledger, deployment, now);
  const paused = old ? schedule?.paused && !old.retired : options.paused;
  const due = paused ? [] : owed(ledger, now).filter(({ run }) => !run);
  const report: DeployedDag = {
    dagId: plan.id,
    action: !old ? 'created' : deployment === old ? 'unchanged' : 'updated',
    version: plan.version,
    changes: old
      ? [
          ...(old.retired ? ['no longer retired'] : []),
          ...changesBetween(old.plan, plan),
          ...effectsOfStart(old.plan, ledger, now),
        ]
      : [],
    runsDue: countAll(ledger, due),
    ...(paused && !old && { startsPaused: true }),
  };
  const scheduleIsCurrent = deployment === old && !schedule?.outdated;
  return { schedule, deployment, keeperIsForeign, keeperIsCurrent, scheduleIsCurrent, report };
}

/**
 * In an order that lets no run start before what it relies on is in place. Any step can be repeated. Gives the DAGs
 * that another command changed first.
 */
async function carryOut(ctx: ClientContext, steps: Step[], staying: Deployment[]): Promise<string[]> {
  const { temporal, project } = ctx;
  const plans = steps.map(({ deployment }) => deployment.plan);
  const pools = new Map(plans.flatMap((plan) => plan.pools.map((pool) => [pool.name, pool])));
  await mapCalls([...pools], ([name, size]) => resizePool(ctx, name, size));

  await mapCalls(steps, async ({ deployment, keeperIsForeign, report: { dagId, action } }) => {
    if (keeperIsForeign) await endKeeper(ctx, dagId);
    if (action === 'created') await startKeeper(temporal, deployment);
    for (const asset of deployment.plan.onAssets?.assets ?? []) await subscribeToAsset(temporal, project, asset, dagId);
  });

  await trackAwaitedTasks(ctx, [...plans, ...staying.map(({ plan }) => plan)]);

  const overtaken: string[] = [];
  await mapCalls(
    steps,
    async ({ schedule, deployment, keeperIsCurrent, scheduleIsCurrent, report: { dagId, startsPaused } }) => {
      if (scheduleIsCurrent) return keeperIsCurrent ? undefined : tellKeeper(ctx, deployment);
      const held = await install(ctx, deployment, schedule, startsPaused);
      if (!held || !same({ ...held, deployedAt: 0 }, { ...deployment, deployedAt: 0 })) overtaken.push(dagId);
    },
  );
  await mapCalls([...pools], ([name, size]) => settlePool(ctx, name, size, plans));
  const installed = plans.filter(({ id }) => !overtaken.includes(id));
  await awaitListing(ctx, (listed) => installed.every(({ id }) => listed.get(id)?.retired === false));
  return overtaken;
}

/** A deploy that lost its DAGs to another may have been the last to size their pool, so the Schedule decides. */
async function settlePool(ctx: ClientContext, name: string, size: PoolSize, plans: Plan[]): Promise<void> {
  const sizeIn = (plan?: Plan) => plan?.pools.find((pool) => pool.name === name);
  const { id } = plans.find((plan) => sizeIn(plan) !== undefined)!;
  await resizePool(ctx, name, size);
  const deployed = sizeIn((await readSchedule(ctx.temporal, id))?.deployment?.plan) ?? size;
  if (!sameSize(deployed, size)) await settlePool(ctx, name, deployed, plans);
}

/** Has keepers record the tasks that others wait for, so that those outlive Temporal's retention. */
async function trackAwaitedTasks({ temporal }: ClientContext, plans: Plan[]): Promise<void> {
  const waits = plans.flatMap(({ tasks }) => tasks.flatMap(waitsOf).filter(({ task }) => task !== undefined));
  await mapCalls([...new Set(waits.map(({ dag }) => dag))], async (dagId) => {
    const tracked = (await readKeeper(temporal, dagId))?.state.tracked ?? [];
    const tasks = waits.flatMap(({ dag, task = '' }) => (dag === dagId && !tracked.includes(task) ? task : []));
    if (tasks.length > 0) await signalKeeper(temporal, dagId, requestSignal({ type: 'track', tasks }));
  });
}
