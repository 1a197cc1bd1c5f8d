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

export const aTerminatedRunAlerts: Invariant = ({ history }) => {
  const owed = new Set<string>();
  return {
    pass_closed({ runId, chain, terminated }) {
      const { run, outcome } = history.passes.get(chain);
      const hasCallback = history.plansOf(run.dagId).every(({ callbacks }) => callbacks.includes('onFailure'));
      if (terminated && !outcome && hasCallback) owed.add(runId);
    },
    work_settled({ work: { request }, settlement }) {
      const isDelivered = request.type === 'callback' && !settlement.stopped;
      if (isDelivered && request.alert.text.includes('terminated')) owed.delete(request.alert.runId);
    },
    atRest: () => owed.forEach((runId) => broken(runId, 'was terminated, and no alert said so')),
  };
};
