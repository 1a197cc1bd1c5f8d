import { broken, type Invariant } from './invariant.js';

export const keepersFollowTheirSchedules: Invariant = ({ system }) => ({
  atRest() {
    for (const [dagId, { deployment }] of system.schedules) {
      const kept = system.readLedger(dagId).dag.version;
      if (kept !== deployment.plan.version) broken(dagId, `keeps ${kept}, but ${deployment.plan.version} is deployed`);
    }
  },
});
