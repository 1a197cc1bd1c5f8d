// What one DAG's ledger shows to need a person, whatever other DAGs do.
import { formatDuration } from '../../../timetable/duration.js';
import { describeUndelivered } from '../alerts.js';
import { owed } from '../catchup.js';
import { activeIn } from '../demand.js';
import { ALL_DATES, countAll, eligibleAt, firstDateEntry, slice } from '../entry.js';
import { missedEntries } from '../missed.js';
import { type DateStatus, type Entry, isRetired, type Ledger } from '../state.js';
import { stateOf } from '../summary.js';
import { bounds, finished, runsIn } from '../timeline.js';
import { otherWarnings } from '../warnings.js';
import type { Finding, KnownDag } from './finding.js';
import { flagOfEntry, staleEntries } from '../corrections/describe.js';
import { describeHold } from '../corrections/explain.js';
import { holdOf } from '../corrections/repair.js';
import { FLAG_REASONS } from '../../../protocol/flags.js';

/** Of one kind in one DAG. Past that, the oldest are one finding. */
const MOST_STRETCHES = 20;

type Test = (entry: Entry) => boolean;

const hasFailed: Test = ({ run }) => stateOf(run) === 'failed';
const hasWarned: Test = ({ run }) => stateOf(run) === 'success' && run?.warned === true && !run.marked;

/** The entries that pass `test`, with neighbours together. Any entry that does not pass lies between two stretches. */
function stretchesOf(entries: Entry[], test: Test = () => true): Entry[][] {
  const stretches: Entry[][] = [];
  for (const [position, entry] of entries.entries()) {
    if (!test(entry)) continue;
    const [stretch, before] = [stretches.at(-1), entries[position - 1]];
    if (before && stretch?.at(-1) === before && (entry.interval ?? before.to === entry.from)) stretch.push(entry);
    else stretches.push([entry]);
  }
  return stretches;
}

/** The dates that are past their deadline and still to succeed. One that has failed is counted as that. */
function lateEntries(ledger: Ledger, now: number): Entry[] {
  const { deadlines, dag } = ledger;
  if (!deadlines || dag.deadline === undefined || now < deadlines.since + dag.deadline) return [];
  const due = { ...ALL_DATES, from: owed(ledger, now)[0]?.from ?? ALL_DATES.to };
  return finished(ledger, now - dag.deadline - dag.delay).flatMap((entry) => {
    const { run } = entry;
    if (!run) return slice(ledger, entry, due) ?? [];
    const before = run.running ? activeIn(ledger, entry)[0]?.slot.run : run;
    const isHistory = run.kind === 'backfill' && eligibleAt(ledger, firstDateEntry(ledger, entry)) < deadlines.since;
    return (run.running ?? run.demand) && before?.outcome !== 'success' && !isHistory ? entry : [];
  });
}

function describeFailure({ marked, refused }: Partial<DateStatus> = {}): string {
  if (marked) return `It was marked as failed by ${marked.by}${marked.note ? `: ${marked.note}` : '.'}`;
  return refused ?? 'It failed.';
}

function describeLateness({ ledger, paused }: KnownDag, [first]: Entry[]): Pick<Finding, 'message' | 'action'> {
  const opening = `It has not succeeded within its deadline of ${formatDuration(ledger.dag.deadline ?? 0)}`;
  if (first?.run?.running) return { message: `${opening}, and is still running.` };
  if (paused) return { message: `${opening}, and the DAG is paused.`, action: 'resume' };
  return { message: `${opening}, and has not started.` };
}

export function ownFindings(dag: KnownDag, now: number): Finding[] {
  const { ledger } = dag;
  if (isRetired(ledger)) return [];
  const runs = runsIn(ledger, bounds(ledger));
  const findings: Finding[] = [];
  function add(
    kind: Finding['kind'],
    stretches: Entry[][],
    tell: (entries: Entry[]) => Pick<Finding, 'message' | 'action'>,
  ) {
    const oldest =
      stretches.length > MOST_STRETCHES ? stretches.splice(0, stretches.length - MOST_STRETCHES + 1).flat() : undefined;
    for (const entries of oldest ? [oldest, ...stretches] : stretches) {
      const { message, action } = tell(entries);
      // The other actions pass over the runs that lie between these dates.
      findings.push({
        kind,
        ledger,
        entries,
        message,
        action: entries === oldest && action === 'accept' ? undefined : action,
      });
    }
  }

  add('failed', stretchesOf(runs, hasFailed), ([first]) => ({ message: describeFailure(first?.run), action: 'rerun' }));
  add('late', stretchesOf(lateEntries(ledger, now)), (entries) => describeLateness(dag, entries));
  add('missed', stretchesOf(missedEntries(ledger)), () => ({
    message: 'It was passed over, since Temporal or every worker was down and catchup is off.',
    action: 'backfill',
  }));
  const stale = staleEntries(ledger).filter(({ run }) => !run?.demand);
  for (const [flag, because] of Object.entries(FLAG_REASONS)) {
    const action = flag === 'upstream' ? undefined : flag === 'paused' ? 'resume' : 'repair';
    const flagged = stretchesOf(stale, (entry) => flagOfEntry(ledger, entry) === flag);
    add('stale', flagged, () => ({ message: `It is stale, and stays so because ${because}.`, action }));
  }
  const isStuck: Test = (entry) => !flagOfEntry(ledger, entry) && holdOf(ledger, entry)?.why === 'unmet';
  add('stale', stretchesOf(stale, isStuck), ([first]) => ({
    message: `It is stale, and its repair is held back, because ${describeHold(ledger, holdOf(ledger, first!)!)}.`,
  }));
  add('warning', stretchesOf(runs, hasWarned), () => ({ message: 'It succeeded with warnings.', action: 'accept' }));

  for (const { slot, approvals = [], stop } of ledger.active) {
    for (const { task, message } of stop ? [] : approvals) {
      const text = `${task} waits for approval${message ? `: ${message}` : '.'}`;
      findings.push({ kind: 'approval', ledger, entries: [slot], task, message: text, action: 'approve' });
    }
  }
  for (const message of [...otherWarnings(ledger, now), ...describeUndelivered(ledger, now)]) {
    findings.push({ kind: 'warning', ledger, entries: [], message });
  }
  return findings;
}

/** How many of the DAG's dates need a person, for each cause. */
export function countTroubles(ledger: Ledger, now: number) {
  const runs = isRetired(ledger) ? [] : runsIn(ledger, bounds(ledger));
  return {
    failedRuns: countAll(ledger, runs.filter(hasFailed)),
    staleRuns: countAll(ledger, staleEntries(ledger)),
    lateRuns: isRetired(ledger) ? 0 : countAll(ledger, lateEntries(ledger, now)),
  };
}
