import type { RunRecord } from '../../../../src/core/run/run.js';
import { runId } from '../../../../src/protocol/names.js';
import { isWholeSelection, type RunProgress } from '../../../../src/protocol/run.js';
import { asksToRun, isMark, isTaken, marksRun, type PastPass, type PastRun, stopsRun } from '../history.js';
import { broken, type Invariant } from './invariant.js';

const isWholePass = ({ keeps }: PastPass) => !keeps;

export const anAcceptedRequestIsKept: Invariant = ({ history, system }) => {
  /** When the keeper was first sent a pass's outcome. A request before that may join the pass. */
  const reported = new Map<PastPass, number>();

  function expectRun(run: PastRun): void {
    const stops = history.about(run, stopsRun);
    for (const { request, order } of history.about(run, ({ type }) =>
      ['trigger', 'backfill', 'rerun'].includes(type),
    )) {
      const later = run.passes.filter((pass) => (reported.get(pass) ?? Infinity) > order);
      if (stops.some((stop) => stop.order > order) || later.some(({ terminated }) => terminated)) continue;
      if (request.type === 'rerun') {
        // A range names the dates that had a run by then.
        if (run.passes[0].order > order || request.selection.failed) continue;
        const { tasks } = request.selection;
        const named = tasks.length > 0 ? tasks : history.plansOf(run.dagId)[0].tasks.map(({ id }) => id);
        const endedSince = (id: string) => run.endings.some((one) => one.taskId === id && one.order > order);
        const left = named.find((id) => history.always(run.dagId, id) && !endedSince(id));
        if (left) broken(run.id, `was to rerun ${left}, and did not`);
      } else if (later.length === 0 && (request.type !== 'backfill' || request.reprocess === 'all')) {
        broken(run.id, `did not run for a ${request.type}`);
      } else if (!later.some(isWholePass) && (request.type !== 'backfill' || request.reprocess === 'all')) {
        const joinedWhole = history.about(run, (other) => other.type === 'rerun' && isWholeSelection(other.selection));
        if (joinedWhole.length === 0) broken(run.id, `ran only some tasks for a ${request.type}`);
      }
    }
  }

  return {
    signalled({ id, signal }) {
      const progress = signal.payload as RunProgress;
      if (signal.name !== 'progress' || !progress?.outcome) return;
      const { passes } = history.runs.get(runId(id.split('/')[0], progress.logicalDate));
      const pass = passes.find(({ start }) => start.run.rerun === progress.pass);
      if (!reported.has(pass)) reported.set(pass, history.order);
    },
    atRest() {
      for (const [id, past] of history.requests) {
        const { dagId, request, answer } = past;
        if (!answer) broken(dagId, `never answered the request ${id}`);
        if (!isTaken(past) || (request.type !== 'trigger' && request.type !== 'backfill')) continue;
        const date = request.type === 'trigger' ? answer.date : request.dates.from;
        const isMet = history.runs.has(runId(dagId, date)) || history.about({ dagId, date }, stopsRun).length > 0;
        // A schedule that changed on the way gives the range other dates.
        const isMoved =
          request.type === 'backfill' &&
          new Set(history.plansOf(dagId).map(({ schedule }) => JSON.stringify(schedule))).size > 1 &&
          history.runsOf(dagId).some((run) => run.date > date && run.date < request.dates.to);
        if (!isMet && !isMoved) broken(dagId, `never ran ${runId(dagId, date)} for the request ${id}`);
      }
      for (const run of history.runs.values()) expectRun(run);
      for (const dagId of system.schedules.keys()) {
        for (const { id, total, ended } of system.readLedger(dagId).backfills) {
          const count = ended.success + ended.failed + ended.cancelled;
          if (count !== total) broken(dagId, `counts ${count} of ${total} runs as ended in the backfill ${id}`);
        }
      }
    },
  };
};

/** An earlier cancel or mark may still be on its way, and must not undo what a person asked for after it. */
export const theLastRequestStands: Invariant = ({ history }) => {
  const records = new Map<string, RunRecord>();
  return {
    pass_closed: ({ runId, record }) => records.set(runId, record),
    atRest() {
      for (const run of history.runs.values()) {
        const all = history.about(run, (request) => asksToRun(request) || stopsRun(request) || isMark(request));
        const last = all.some(({ isIndirect }) => isIndirect) ? undefined : all.at(-1);
        if (!last || last.order < run.passes[0].order || run.passes.some(({ terminated }) => terminated)) continue;
        const { request } = last;
        const { outcome, plan, tasks } = records.get(run.id);
        if (request.type === 'mark' && !marksRun(request)) {
          const { state, decision } = tasks[plan.tasks.findIndex(({ id }) => id === request.tasks[0])] ?? {};
          const isMarked = state === request.mark.as || (state === 'skipped' && !decision);
          if (state && !isMarked) broken(run.id, `has ${request.tasks[0]} ${state}, though it was marked last`);
        } else if (request.type === 'trigger' || request.type === 'rerun') {
          if (outcome === 'cancelled') broken(run.id, `was cancelled, though a ${request.type} came last`);
        }
      }
    },
  };
};

/** With a worker up, a stop counts from when it reaches the run. With none, it counts at once. */
export const nothingStartsAfterAStop: Invariant = ({ history }) => {
  const [told, stopped] = [new Set<PastPass>(), new Set<PastPass>()];
  const expectNoStart =
    (passes: Set<PastPass>) =>
    ({ runId, chain, work }) => {
      const pass = history.passes.get(chain);
      if (!passes.has(pass) || work.request.type === 'callback') return;
      const isPlain = history.always(pass.run.dagId, work.label, ({ teardown }) => !teardown);
      if (isPlain) broken(runId, `started ${work.label} after it was stopped`);
    };
  return {
    cancel_requested: ({ id }) => told.add(history.runs.get(id).passes.at(-1)),
    requested({ dagId, request, unattended }) {
      if (!unattended || request.type !== 'cancel') return;
      const pass = history.runs.get(runId(dagId, request.date))?.passes.at(-1);
      if (history.open.has(pass)) stopped.add(pass);
    },
    // A line's followers were sent with its first task. Like that one, they can begin until the run has handled the stop.
    work_sent: (event) => event.follows ?? expectNoStart(told)(event),
    work_began: expectNoStart(stopped),
  };
};
