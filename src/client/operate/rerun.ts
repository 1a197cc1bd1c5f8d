import { pagesOf } from '../../base/pages.js';
import {
  ALL_DATES,
  countAll,
  countDates,
  dateEntriesOf,
  type DateEntry,
  type Entry,
  lastDateEntry,
  type Ledger,
  type Redone,
  refuse,
  type RunEntry,
  runsIn,
  runsToMake,
  showDate,
  staleEntries,
  withinLimit,
} from '../../core/keeper/index.js';
import { type Blocked, splitName } from '../../core/run/index.js';
import { runId } from '../../protocol/names.js';
import { isWholeSelection, type Selection } from '../../protocol/run.js';
import type { ClientContext } from '../../temporal/context.js';
import { mapCalls } from '../../temporal/map-calls.js';
import { isRange } from '../read/dates.js';
import { foreseeDownstream } from '../read/downstream.js';
import { openUnlessRetired } from '../read/open-dag.js';
import { reachedByRerun } from '../read/out-of-bounds.js';
import { checkTasks } from '../read/task-names.js';
import type { DateInput, DateRange, RerunOptions, RerunPreview, RerunReport } from '../types/index.js';
import { checkCount, newBackfillId } from './backfills.js';
import { runsNamed } from './kept-results.js';
import {
  isPassedOver,
  type ItemSearch,
  pick,
  type Picked,
  pickStale,
  runsToReopen,
  staleReadsOf,
} from './rerun-picks.js';
import { sendRequest } from './send-request.js';

type Dates = DateInput | DateRange | undefined;

interface PickedRun {
  dateEntry: RunEntry;
  picked: Exclude<Picked, 'nothing'>;
  blocked?: Blocked[];
}

const WHOLE_RUN: Selection = { tasks: [], failed: false, descendants: true, ancestors: false };
/** Each may need its record read, so they are judged this many at a time. */
const RUNS_IN_A_PAGE = 256;

export async function rerun(
  ctx: ClientContext,
  dagId: string,
  dates: Dates,
  options: RerunOptions,
): Promise<RerunReport> {
  const { dryRun = false, maxActive } = options;
  const { ledger, selection, range, picks, describe, foresee, passedOver, notes } = await prepare(
    ctx,
    dagId,
    dates,
    options,
  );
  const runs: RerunReport['runs'] = [];
  const groups = { partial: [] as Entry[], whole: [] as Entry[] };
  for await (const run of picks()) {
    runs.push(describe(run));
    groups[run.picked === 'whole' ? 'whole' : 'partial'].push(run.dateEntry);
  }
  const report = { dryRun, runs, ...notes, ...(passedOver && { passedOver: [...passedOver] }) };
  if (dryRun) {
    const foreseen = await foresee();
    return { ...report, downstream: [...foreseen.downstream()], flagged: [...foreseen.flagged()] };
  }
  const backfillId = runs.length > 1 ? newBackfillId('rr') : undefined;
  const count = countAll(ledger, runsIn(ledger, range));
  for (const group of [groups.partial, groups.whole].filter(({ length }) => length > 0)) {
    const chosen = countAll(ledger, group) === count && isWholeSelection(selection) ? [range] : rangesOf(ledger, group);
    const own = group === groups.whole && !isWholeSelection(selection) ? WHOLE_RUN : selection;
    await sendRequest(ctx, ledger, { type: 'rerun', dates: chosen, selection: own, backfillId, maxActive });
  }
  return ledger.backfills.some(({ id }) => id === backfillId) ? { ...report, id: backfillId } : report;
}

export async function streamRerunPreview(
  ctx: ClientContext,
  dagId: string,
  dates: Dates,
  options: RerunOptions,
): Promise<RerunPreview> {
  const { picks, describe, foresee, passedOver, notes } = await prepare(ctx, dagId, dates, {
    ...options,
    dryRun: true,
  });
  async function* runs() {
    for await (const run of picks()) yield describe(run);
  }
  let foreseen: ReturnType<typeof foresee> | undefined;
  async function* downstream() {
    yield* (await (foreseen ??= foresee())).downstream();
  }
  async function* flagged() {
    yield* (await (foreseen ??= foresee())).flagged();
  }
  return { dryRun: true, runs: runs(), ...notes, passedOver, downstream: downstream(), flagged: flagged() };
}

/** Neighbours are one range, which keeps the request small. An instant may lie inside an interval, and is no part of it. */
function rangesOf(ledger: Ledger, runs: RunEntry[]): { from: number; to: number }[] {
  const ranges: { from: number; to: number; end: number }[] = [];
  for (const run of runs) {
    const last = ranges.at(-1);
    const bounds = { to: lastDateEntry(ledger, run).from + 1, end: run.to };
    if (last?.end === run.from && ledger.instants.length === 0) Object.assign(last, bounds);
    else ranges.push({ from: run.from, ...bounds });
  }
  return ranges.map(({ from, to }) => ({ from, to }));
}

function selectionOf(
  dates: Dates,
  { tasks = [], failed = false, only = false, upstream = false, stale }: RerunOptions,
): Selection {
  if (stale && (tasks.length > 0 || failed || only || upstream)) {
    refuse('--stale chooses the tasks itself, so it cannot go with --task, --failed, --only or --upstream.');
  }
  if (dates === undefined && !stale) refuse('Give either one DATE, or both --from and --to, or --stale.');
  return { tasks, failed, descendants: !only, ancestors: upstream, ...(stale && { stale: [] }) };
}

function describeInherited(ledger: Ledger, inherited: Entry[]): string | undefined {
  const [first] = inherited;
  const others = countAll(ledger, inherited) - 1;
  return (
    first &&
    `Left out: ${showDate(ledger, first.from)}${others > 0 ? ` and ${others} more` : ''}, stale only because a run of ` +
      'another DAG is. Repair that one, which `tempodag stale` lists.'
  );
}

/** A range may hold a million runs, so they are gone through only as they are asked for. */
async function prepare(ctx: ClientContext, dagId: string, dates: Dates, options: RerunOptions) {
  const selection = selectionOf(dates, options);
  checkCount('--max-active', options.maxActive);
  const dag = await openUnlessRetired(ctx, dagId);
  const { ledger, plan } = dag;
  checkTasks(plan, selection.tasks);
  const range = dates === undefined ? ALL_DATES : runsNamed(ledger, dates);
  const entries = withinLimit(ledger, (selection.stale ? staleEntries : runsIn)(ledger, range));
  const isWhole = isWholeSelection(selection);
  const overRange = dates === undefined || isRange(dates);
  const passesOver = (entry: Entry) =>
    selection.stale
      ? staleReadsOf(ledger, entry).length === 0
      : overRange && !isWhole && isPassedOver(entry, selection);
  const [judged, passed] = [entries.filter((entry) => !passesOver(entry)), entries.filter(passesOver)];
  const all = plan.tasks.map(({ id }) => id);
  function named(run: RunEntry) {
    const intervals = countDates(ledger, run);
    const own = {
      runId: runId(dagId, run.from, intervals > 1 ? run.to : undefined),
      logicalDate: new Date(run.from).toISOString(),
    };
    return intervals > 1 ? { ...own, intervals } : own;
  }
  let redone: Redone[] | undefined = isWhole ? judged.map((entry) => ({ entry })) : undefined;

  async function* picks(): AsyncGenerator<PickedRun> {
    const search: ItemSearch = { found: new Set(), lacking: new Map() };
    const blocked = new WeakMap<DateEntry, Blocked[]>();
    const onBlocked = (one: DateEntry) => (options.dryRun ? (found: Blocked[]) => blocked.set(one, found) : undefined);
    const pickOne = (one: DateEntry) =>
      (selection.stale ? pickStale : pick)(ctx, dag, one, selection, overRange ? search : undefined, onBlocked(one));
    const seen: Redone[] = [];
    const runs =
      isWhole || selection.stale
        ? runsToMake(ledger, judged, selection.stale !== undefined)
        : runsToReopen(ledger, judged, selection);
    for (const page of pagesOf(runs, RUNS_IN_A_PAGE)) {
      const found = isWhole ? [] : await mapCalls(page, pickOne);
      for (const [position, dateEntry] of page.entries()) {
        const picked = found[position] ?? 'whole';
        if (picked === 'nothing') continue;
        const tasks =
          picked === 'whole'
            ? undefined
            : ledger.tracked.filter((id) => picked.some((name) => splitName(name).id === id));
        if (!isWhole) seen.push({ entry: dateEntry, tasks });
        yield { dateEntry, picked, blocked: blocked.get(dateEntry) };
      }
    }
    for (const [name, error] of search.lacking) if (!search.found.has(name)) throw error;
    redone ??= seen;
  }

  async function foresee() {
    if (!redone) for await (const run of picks()) void run;
    return foreseeDownstream(ctx, ledger, redone!, !selection.descendants);
  }

  function* passedOver() {
    for (const dateEntry of dateEntriesOf(ledger, passed)) yield named(dateEntry);
  }

  const outOfBounds = dates === undefined ? undefined : reachedByRerun(ledger, range);
  const staleUpstream = selection.stale && describeInherited(ledger, passed);
  return {
    ledger,
    selection,
    range,
    picks,
    foresee,
    describe: ({ dateEntry, picked, blocked = [] }: PickedRun) => ({
      ...named(dateEntry),
      tasks: picked === 'whole' ? all : picked,
      ...(blocked.length > 0 && { blocked }),
    }),
    passedOver: passed.length > 0 && selection.tasks.length > 0 ? { [Symbol.iterator]: passedOver } : undefined,
    notes: { ...(outOfBounds && { outOfBounds }), ...(staleUpstream && { staleUpstream }) },
  };
}
