import { isSameRelease } from '../../protocol/fit.js';
import type { Change } from '../../protocol/history.js';
import type { Plan } from '../../protocol/plan.js';
import type { ClientContext } from '../../temporal/context.js';
import { readChanges } from '../../temporal/history.js';
import { mapCalls } from '../../temporal/map-calls.js';
import { describeRun } from '../../temporal/run-reader.js';
import { listSchedules } from '../../temporal/schedule.js';
import { isRetired, type Ledger, idOfSpan } from '../../core/keeper/index.js';
import type { DeploySummary } from '../types.js';
import { openIfDeployed } from './open-dag.js';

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

const madeBy = ({ dags = [], build }: Change, release: Release): boolean =>
  dags.some(
    ({ dagId, action, version }) =>
      dagId === release.id && action !== 'pruned' && isSameRelease({ version, build }, release),
  );

/** It needs no worker. A listing can lag, and workers are shut down on this answer, so each DAG is read itself. */
export async function deploys(ctx: ClientContext): Promise<DeploySummary[]> {
  const changes = (await readChanges(ctx, ctx.project)).filter(({ action }) => action === 'deploy');
  const ids = [...(await listSchedules(ctx.temporal)).keys()];
  const opened = await mapCalls(ids, (id) => openIfDeployed(ctx, id));
  const ledgers = opened.flatMap((dag) => (dag?.ledger.project === ctx.project ? dag.ledger : []));

  /** A build's workers serve every deploy of that build, so each of those counts all that needs them. */
  const counter = (releases: Release[]) => {
    const owners = releases.map((one) => one.build ?? changes.findLast((change) => madeBy(change, one)));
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
