import { broken, type Invariant } from './invariant.js';

export const anAlertIsDelivered: Invariant = ({ history, system }) => {
  /** By pass and callback, the runs whose alert has been tried and has not got through. */
  const owed = new Map<string, string>();
  const wasTerminated = (runId: string) => history.runs.get(runId).passes.some(({ terminated }) => terminated);
  return {
    work_settled({ work: { request }, settlement }) {
      if (request.type !== 'callback') return;
      const { runId, rerun, event, task = '' } = request.alert;
      const name = `${event} ${task} of ${runId}, rerun ${rerun}`;
      if (settlement.stopped) owed.set(name, runId);
      else owed.delete(name);
    },
    atRest() {
      for (const [name, runId] of owed) if (!wasTerminated(runId)) broken(runId, `never delivered its alert: ${name}`);
      for (const dagId of system.schedules.keys()) {
        if (history.runsOf(dagId).some(({ id }) => wasTerminated(id))) continue;
        if (system.readLedger(dagId).alerts?.length) broken(dagId, 'shows an alert that has been delivered');
      }
    },
  };
};
