// Which dates run, and what the ledger says of them.
import { ALL_DATES, dateEntriesOf } from '../../../../src/core/keeper/entry.js';
import { summaryOf } from '../../../../src/core/keeper/summary.js';
import { runsIn } from '../../../../src/core/keeper/timeline.js';
import { runId } from '../../../../src/protocol/names.js';
import { asksToRun, isMark, marksRun, stopsRun } from '../history.js';
import { SECOND } from '../timings.js';
import { broken, type Invariant } from './invariant.js';

/** As `tempodag runs` lists them. */
function listRuns(system, dagId: string) {
  const ledger = system.readLedger(dagId);
  return [...dateEntriesOf(ledger, runsIn(ledger, ALL_DATES))].map((slot) => summaryOf(ledger, slot));
}

const asksForPass = (request) => asksToRun(request) || (isMark(request) && !marksRun(request));

export const aDateHasOneRun: Invariant = ({ history }) => ({
  pass_started({ runId, start }) {
    const run = history.runs.get(runId);
    const { interval } = start.run;
    const asked = history.about(run, asksForPass);
    const unasked = ['scheduled', 'asset'].includes(run.passes[0].start.run.kind) ? 1 : 0;
    // The corrections' own worlds judge whether a repair was owed.
    const repairs = run.passes.filter((pass) => pass.start.run.reason === 'repair').length;
    if (run.passes.length > asked.length + unasked + repairs) broken(runId, 'ran again, and nobody had asked for that');
    if (interval.start !== run.interval.start || interval.end !== run.interval.end)
      broken(runId, 'changed its interval');
    if (!start.plan.schedule) return;
    for (const other of history.runsOf(run.dagId)) {
      const overlaps = other.interval.start < interval.end && interval.start < other.interval.end;
      if (other !== run && overlaps) broken(run.dagId, `covers some time twice, in ${runId} and ${other.id}`);
    }
  },
});

export const noIntervalIsLost: Invariant = ({ history, system, dags }) => ({
  atRest() {
    for (const { plan, timing } of dags.filter(({ timing }) => timing)) {
      const { id: dagId, catchup, schedule } = plan;
      if (history.plansOf(dagId).some((version) => version.schedule !== schedule)) {
        // A changed schedule can bring in time before the first run, which only a backfill fills.
        const first = Math.min(
          ...history
            .runsOf(dagId)
            .map(({ date, passes }) => (passes[0].start.run.kind === 'scheduled' ? date : Infinity)),
        );
        const runs = listRuns(system, dagId).filter(({ logicalDate }) => Date.parse(logicalDate) >= first);
        const afterGap = runs.slice(1).find(({ interval }, before) => interval.start !== runs[before].interval.end);
        if (catchup && afterGap) broken(dagId, `has no run for the time before ${afterGap.logicalDate}`);
        continue;
      }
      const { ticks } = timing;
      const finished = ticks.filter((_, position) => ticks[position + 1] <= system.now);
      // The keeper may be just about to wake for the latest.
      const isFresh = system.now - ticks[finished.length] < plan.delay + SECOND;
      for (const date of finished.slice(catchup ? 0 : -1, isFresh ? -1 : undefined)) {
        const id = runId(dagId, date);
        if (!history.runs.has(id) && history.about({ dagId, date }, stopsRun).length === 0)
          broken(dagId, `never ran ${id}`);
      }
      for (const { id, date, interval } of history.runsOf(dagId)) {
        if (!finished.includes(date) || interval.end !== ticks[ticks.indexOf(date) + 1])
          broken(id, 'is no finished interval');
      }
    }
  },
});

export const theLedgerHasEachOutcome: Invariant = ({ history, system }) => ({
  atRest() {
    for (const dagId of system.schedules.keys()) {
      const listed = listRuns(system, dagId);
      for (const { runId, state, logicalDate } of listed) {
        const last = history.runs.get(runId)?.passes.at(-1);
        const stops = history.about({ dagId, date: Date.parse(logicalDate) }, stopsRun);
        const possible = stops.map(({ request }) => (request.type === 'mark' ? request.mark.as : 'cancelled'));
        possible.push(last?.outcome, last?.terminated ? 'cancelled' : undefined);
        if (!possible.includes(state as never))
          broken(runId, `is listed as ${state}, but its last pass was ${last?.outcome}`);
      }
      const missing = history.runsOf(dagId).find(({ id }) => !listed.some(({ runId }) => runId === id));
      if (missing) broken(missing.id, 'ran, and is not listed');
    }
  },
});

/** A keeper may act on what its Schedule said for this long. */
const PAUSE_TAKES_MS = 31 * SECOND;

export const aPausedDagStartsNothing: Invariant = ({ history, system }) => {
  const pausedSince = new Map<string, number>();
  return {
    paused: ({ dagId, paused }) => (paused ? pausedSince.set(dagId, system.now) : pausedSince.delete(dagId)),
    pass_started({ runId, start: { run } }) {
      const fellDueInPause = run.interval.end > (pausedSince.get(run.dagId) ?? Infinity) + PAUSE_TAKES_MS;
      const asked = history.about(history.runs.get(runId), asksForPass).length > 0;
      if (fellDueInPause && !asked && run.reason !== 'repair') broken(runId, 'started while its DAG was paused');
    },
  };
};

export const aRetiredDagTakesNoRequest: Invariant = ({ system }) => {
  const retired = new Set<string>();
  return {
    answered({ dagId, id, request, answer }) {
      if (request.type === 'deploy') retired[request.deployment.retired ? 'add' : 'delete'](dagId);
      const asks = asksToRun(request) || isMark(request);
      // A keeper may find a later deploy in its Schedule before it reads the request.
      const isRetired = retired.has(dagId) && system.schedules.get(dagId).deployment.retired;
      if (asks && isRetired && !answer.refused) broken(dagId, `took the request ${id} while it was retired`);
    },
  };
};
