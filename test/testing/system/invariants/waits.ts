// No wait ends early. That none lasts too long follows from the world coming to rest.
import { covers, previousOf } from '../awaited.js';
import { type History, isMark, isTaken, type PastRun } from '../history.js';
import { broken, type Invariant } from './invariant.js';

const hasEndedAs = (run: PastRun, taskId: string, ...states: string[]) =>
  run.endings.some((one) => one.taskId === taskId && states.includes(one.state));

/** The time that people have marked as a success, in whole runs. */
const markedTime = (history: History, dagId: string) =>
  [...history.requests.values()].flatMap((past) => {
    const { request } = past;
    const counts = past.dagId === dagId && isTaken(past) && request.type === 'mark' && request.mark.as === 'success';
    return counts && request.tasks.length === 0 ? request.dates.map(({ from, to }) => ({ start: from, end: to })) : [];
  });

export const aTaskWaitsForItsPast: Invariant = ({ history }) => ({
  work_sent({ runId, work: { request } }) {
    if (request.type !== 'attempt') return;
    const { taskId } = request;
    if (!history.always(request.run.dagId, taskId, (task) => task.dependsOnPast && !task.teardown)) return;
    const run = history.runs.get(runId);
    // A date on which the task was skipped passes the question on to the one before.
    for (let previous = previousOf(history, run); previous; previous = previousOf(history, previous)) {
      if (previous.passes[0].order > run.passes[0].order) return;
      if (hasEndedAs(previous, taskId, 'success') || history.about(previous, isMark).length > 0) return;
      if (hasEndedAs(previous, taskId, 'skipped')) continue;
      broken(run.dagId, `started ${taskId} in ${runId} before it had succeeded in ${previous.id}`);
    }
  },
});

export const aWaitNeedsItsWholeInterval: Invariant = ({ history }) => ({
  observed({ runId, observation: seen }) {
    if (seen.type !== 'task_ended' || seen.state !== 'success') return;
    const run = history.runs.get(runId);
    const { waitFor } = history.plansOf(run.dagId)[0].tasks.find(({ id }) => id === seen.taskId) ?? {};
    const isSame = (task) => task.waitFor && task.waitFor.task === waitFor.task;
    if (!waitFor || !history.always(run.dagId, seen.taskId, isSame) || history.about(run, isMark).length > 0) return;
    const succeeded = history
      .runsOf(waitFor.dag)
      .filter((other) =>
        waitFor.task
          ? hasEndedAs(other, waitFor.task, 'success')
          : other.passes.some(({ outcome }) => outcome === 'success'),
      );
    const spans = [...succeeded.map(({ interval }) => interval), ...markedTime(history, waitFor.dag)];
    if (!covers(spans, run.interval)) broken(runId, `stopped waiting before "${waitFor.dag}" had covered its interval`);
  },
});

export const anApprovalIsForTheResultsAboveIt: Invariant = ({ history }) => {
  const [lastSent, approvals] = [new Map<string, number>(), new Map<string, number>()];
  return {
    work_sent({ runId, work: { label, request } }) {
      if (request.type !== 'attempt') return;
      lastSent.set(`${runId} ${label}`, history.order);
      const run = history.runs.get(runId);
      const [{ tasks }, ...edits] = history.plansOf(run.dagId);
      const task = tasks.find(({ id }) => id === label);
      if (edits.length > 0 || task.rule || task.teardown || history.about(run, isMark).length > 0) return;
      for (const { id, kind, parents = [] } of (task.parents ?? []).map((parent) => tasks[parent])) {
        const approvedAt = approvals.get(`${runId} ${id}`) ?? -1;
        const isLater = (parent: number) => lastSent.get(`${runId} ${tasks[parent].id}`) > approvedAt;
        if (kind === 'approval' && (approvedAt < 0 || parents.some(isLater)))
          broken(runId, `started ${label} with no fresh approval from ${id}`);
      }
    },
    decided: ({ runId, task }) => approvals.set(`${runId} ${task}`, history.order),
  };
};
