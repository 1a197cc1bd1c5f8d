import type { AssetEvent } from '../../../../src/protocol/report.js';
import { isTaken, type PastPass, stopsRun } from '../history.js';
import { broken, type Invariant } from './invariant.js';

const nameOf = ({ asset, id }: AssetEvent) => `${asset}:${id}`;

export const aSuccessIsAnnounced: Invariant = ({ history }) => {
  const owed = new Map<string, PastPass>();
  return {
    observed({ runId, chain, observation: seen }) {
      if (seen.type !== 'task_ended' || seen.state !== 'success') return;
      const pass = history.passes.get(chain);
      const produces = history.always(pass.run.dagId, seen.taskId, (task) => task.produces);
      if (produces) owed.set(`${runId} ${seen.taskId}`, pass);
    },
    announced: ({ event: { producer } }) => owed.delete(`${producer?.runId} ${producer?.taskId}`),
    atRest() {
      for (const [name, { run, terminated }] of owed) if (!terminated) broken(run.id, `never announced ${name}`);
    },
  };
};

export const anEventReachesOneRun: Invariant = ({ history, system }) => {
  const announced = new Map<string, AssetEvent>();
  /** By consumer and event. */
  const takenBy = new Map<string, string>();
  const retiredSince = new Map<string, number>();
  return {
    retired: ({ dagId }) => retiredSince.has(dagId) || retiredSince.set(dagId, system.now),
    announced: ({ event }) => announced.set(nameOf(event), event),
    pass_started({ runId, start: { run, assetEvents = [] } }) {
      const { passes } = history.runs.get(runId);
      if (passes.length > 1) {
        const first = passes[0].start.assetEvents ?? [];
        if (String(assetEvents.map(nameOf)) !== String(first.map(nameOf))) broken(runId, 'ran again on other events');
        return;
      }
      for (const key of assetEvents.map((event) => `${run.dagId} ${nameOf(event)}`)) {
        if (takenBy.has(key)) broken(run.dagId, `gave ${key} to both ${takenBy.get(key)} and ${runId}`);
        takenBy.set(key, runId);
      }
    },
    atRest() {
      for (const [dagId, { deployment }] of system.schedules) {
        const { assets, when } = deployment.plan.onAssets ?? {};
        // A run that is called off while it is queued takes its events with it.
        const calledOff = [...history.requests.values()].some(
          (past) => past.dagId === dagId && isTaken(past) && stopsRun(past.request),
        );
        if (!assets || calledOff) continue;
        const left = [...announced.values()].filter(
          (event) =>
            Date.parse(event.at) < (retiredSince.get(dagId) ?? Infinity) && !takenBy.has(`${dagId} ${nameOf(event)}`),
        );
        const isDue = assets[when === 'all' ? 'every' : 'some']((name) => left.some(({ asset }) => asset === name));
        if (isDue) broken(dagId, `never ran on ${left.map(nameOf).join(', ')}`);
      }
    },
  };
};
