import { isSameRelease } from '../../protocol/fit.js';
import type { Change } from '../../protocol/history.js';
import type { Plan } from '../../protocol/plan.js';
import type { ClientContext } from '../../temporal/context.js';
import { readChanges } from '../../temporal/history.js';
import { mapCalls } from '../../temporal/map-calls.js';
import { describeRun } from '../../temporal/run-reader.js';
import { listSchedules } from '../../temporal/schedule.js';
import { idOfSpan, isRetired, type Ledger } from '../../core/keeper/index.js';
import { cached } from '../../timetable/units.js';
import type { DeploysOptions, DeploySummary } from '../types/index.js';
import { listDags, openIfDeployed } from './open-dag.js';

type Release = Pick<Plan, 'id' | 'version' | 'build'>;

/** What each open run is on. One that is about to start will be on what is deployed. */
function releasesOfRuns({ temporal }: ClientContext, ledgers: Ledger[]): Promise<Release[]> {
  const runs = ledgers.flatMap(({ dag, active }) => active.map(({ slot, pass }) => ({ dag, slot, pass })));
  return mapCalls(runs, async ({ dag, slot, pass }) => {
    const memo = (await describeRun(temporal, idOfSpan({ dag }, slot)))?.memo;
    const { version, build } = memo?.pass === pass ? memo : dag;
    return { id: dag.id, version, build };
  });
}

/** Finds the latest deploy that made a release. */
function makerAmong(changes: Change[]): (release: Release) => Change | undefined {
  const byDag = new Map<string, (Omit<Release, 'id'> & { change: Change })[]>();
  for (const change of changes) {
    for (const { dagId, action, version } of change.dags ?? []) {
      if (action !== 'pruned') cached(byDag, dagId, () => []).push({ version, build: change.build, change });
    }
  }
  return (release) => byDag.get(release.id)?.findLast((made) => isSameRelease(made, release))?.change;
}

const openEach = async (ctx: ClientContext) =>
  mapCalls([...(await listSchedules(ctx.temporal)).keys()], (id) => openIfDeployed(ctx, id));

/** It needs no worker. A listing can lag, and workers are shut down on this answer, so by default each DAG is read. */
export async function deploys(ctx: ClientContext, { listed }: DeploysOptions = {}): Promise<DeploySummary[]> {
  const changes = (await readChanges(ctx, ctx.project)).filter(({ action }) => action === 'deploy');
  const opened = await (listed ? listDags(ctx) : openEach(ctx));
  const ledgers = opened.flatMap((dag) => (dag?.ledger.project === ctx.project ? dag.ledger : []));

  const makerOf = makerAmong(changes);
  /** A build's workers serve every deploy of that build, so each of those counts all that needs them. */
  const counter = (releases: Release[]) => {
    const owners = releases.map((one) => one.build ?? makerOf(one));
    return (change: Change) => owners.filter((owner) => owner === (change.build ?? change)).length;
  };
  const countRuns = counter(await releasesOfRuns(ctx, ledgers));
  const countDags = counter(ledgers.flatMap((ledger) => (isRetired(ledger) ? [] : ledger.dag)));
  return changes.map((change) => {
    const { id, at, by, note, build, dags = [] } = change;
    return {
      ...{ id, at, by, ...(note !== undefined && { note }), ...(build !== undefined && { build }) },
      dags: dags.flatMap(({ dagId, action }) => (action === 'pruned' ? [] : dagId)),
      openRuns: countRuns(change),
      current: countDags(change) > 0,
    };
  });
}
