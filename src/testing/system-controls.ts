// What a test can ask of a simulated system, and do to it.
import { TempodagError } from '../base/errors.js';
import {
  ALL_DATES,
  apply,
  dateEntriesOf,
  type Entry,
  isSplit,
  lastDateEntry,
  type Ledger,
  oneDatePerRun,
  onlyDate,
  refuse,
  runsIn,
  spanOf,
  staleEntries,
  summaryOf,
} from '../core/keeper/index.js';
import { answer, previewRerun, readRecord, reportOf } from '../core/run/index.js';
import { didYouMean } from '../define/compile/fault.js';
import type { Dates, Request } from '../protocol/requests.js';
import { parseDate } from '../timetable/date.js';
import { parseDuration } from '../timetable/duration.js';
import type { Zoned } from '../timetable/types.js';
import type { SystemDriver } from './system-driver.js';
import type { SimulatedSystem } from './system-options.js';
import { findRun } from './system/run.js';

type DateInput = string | Date;

/** A bare day is all of that day. */
export function timeOf(date: DateInput, zone: string | Zoned): Dates {
  const parsed = parseDate(date, zone);
  if (parsed.kind === 'latest') return refuse('A simulated system takes fixed dates, such as 2024-10-01.');
  if (parsed.kind === 'day') return { from: parsed.start, to: parsed.end };
  if (parsed.times.length > 1) refuse(`"${String(date)}" happens twice, as the clocks go back. Add its offset.`);
  return onlyDate(parsed.times[0]!);
}

export function controlsOf(driver: SystemDriver): SimulatedSystem {
  const { system } = driver;

  function ledgerOf(dagId: string): Ledger {
    const ledger = system.readLedger(dagId);
    if (ledger) return ledger;
    const fix = didYouMean(dagId, system.schedules.keys()) ?? 'Add it to the DAGs that are simulated.';
    throw new TempodagError('not_found', `The simulated system has no DAG "${dagId}". ${fix}`);
  }

  function datesOf(ledger: Ledger, dates: DateInput | { from: DateInput; to: DateInput }): Dates {
    if (typeof dates === 'string' || dates instanceof Date) return timeOf(dates, ledger.dag);
    return { from: timeOf(dates.from, ledger.dag).from, to: timeOf(dates.to, ledger.dag).to };
  }

  function runOn(dagId: string, date: DateInput) {
    const ledger = ledgerOf(dagId);
    const entries =
      date === 'latest'
        ? runsIn(ledger, ALL_DATES)
            .slice(-1)
            .map((entry) => lastDateEntry(ledger, entry))
        : runsIn(ledger, datesOf(ledger, date));
    const [run, other] = dateEntriesOf(ledger, oneDatePerRun(ledger, entries));
    if (!run) throw new TempodagError('not_found', `"${dagId}" has no run at ${String(date)}.`);
    if (other) refuse(`${String(date)} names several runs of "${dagId}". Give its time too.`);
    const summary = summaryOf(ledger, run);
    return {
      date: run.from,
      summary,
      workflow: summary.state === 'queued' ? undefined : findRun(system, summary.runId),
    };
  }

  function list(dagId: string | undefined, choose: (ledger: Ledger) => Entry[]) {
    return (dagId === undefined ? [...system.schedules.keys()] : [dagId])
      .map(ledgerOf)
      .flatMap((ledger) =>
        [...dateEntriesOf(ledger, oneDatePerRun(ledger, choose(ledger)))].map((run) => summaryOf(ledger, run)),
      )
      .sort((a, b) => Date.parse(a.logicalDate) - Date.parse(b.logicalDate));
  }

  /** It is tried on a copy of the ledger first, which refuses what the keeper would. */
  async function send(dagId: string, requestOf: (ledger: Ledger) => Request): Promise<void> {
    const ledger = ledgerOf(dagId);
    const request = requestOf(ledger);
    apply(ledger, request, system.now);
    system.request(dagId, request);
    await driver.settle();
  }

  async function setPaused(dagId: string, paused: boolean): Promise<void> {
    system.setPaused(ledgerOf(dagId).dag.id, paused);
    await driver.settle();
  }

  return {
    get now() {
      return new Date(system.now);
    },
    // The dates before the span have never run.
    runs: (dagId) =>
      list(dagId, (ledger) =>
        runsIn(ledger, ALL_DATES).filter(({ run }) => !run?.marked || run.rerun !== undefined || run.demand),
      ),
    stale: (dagId) => list(dagId, staleEntries),
    status(dagId, date) {
      const { summary, workflow } = runOn(dagId, date);
      return { tasks: {}, ...(workflow && reportOf(readRecord(workflow.readRecord()))), ...summary };
    },
    async advance(duration) {
      await driver.runUntil(system.now + parseDuration(duration));
      await driver.settle();
    },
    trigger: (dagId, { date, params } = {}) =>
      send(dagId, (ledger) => ({
        type: 'trigger',
        date: date === undefined ? date : datesOf(ledger, date).from,
        moment: system.now,
        params,
      })),
    backfill: (dagId, { reprocess = 'none', params, ...dates }) =>
      send(dagId, (ledger) => ({
        type: 'backfill',
        backfillId: system.newId(),
        dates: datesOf(ledger, dates),
        reprocess,
        reverse: false,
        params,
      })),
    rerun: (dagId, dates, { tasks = [], failed = false, only = false, upstream = false, stale } = {}) =>
      send(dagId, (ledger) => {
        if (dates === undefined && !stale) refuse('Give a date or a range to rerun, or `stale`.');
        const selection = { tasks, failed, descendants: !only, ancestors: upstream, stale: stale ? [] : undefined };
        // It refuses a task that the DAG lacks.
        previewRerun(system.schedules.get(dagId)!.deployment.plan, undefined, selection);
        const entries = (stale ? staleEntries : runsIn)(
          ledger,
          dates === undefined ? ALL_DATES : datesOf(ledger, dates),
        );
        if (entries.length === 0 && !stale) throw new TempodagError('not_found', `"${dagId}" has no run there.`);
        const chosen = entries.filter(({ run }) => !failed || tasks.length > 0 || run?.outcome !== 'success');
        // What is left of a wide run has no results to go on from.
        const isLeft = tasks.length === 0 && chosen.some((entry) => isSplit(ledger, spanOf(ledger, entry)));
        return {
          type: 'rerun',
          dates: chosen.map((entry) => ({ from: entry.from, to: lastDateEntry(ledger, entry).from + 1 })),
          selection: isLeft ? { ...selection, failed: false } : selection,
        };
      }),
    mark: (dagId, dates, { as }) =>
      send(dagId, (ledger) => ({
        type: 'mark',
        dates: [datesOf(ledger, dates)],
        tasks: [],
        mark: { as, decision: driver.decision('marked') },
      })),
    async approve(dagId, date, task, { reject } = {}) {
      const { workflow = refuse(`The run of "${dagId}" at ${String(date)} has not begun.`) } = runOn(dagId, date);
      const reply = answer(readRecord(workflow.readRecord()), { topic: 'approvable', started: {}, detail: { task } });
      if (!('answer' in reply)) throw new TempodagError(reply.code, reply.message);
      workflow.approve(task, driver.decision(reject ? 'rejected' : 'approved'));
      await driver.settle();
    },
    cancel: (dagId, date) => send(dagId, () => ({ type: 'cancel', date: runOn(dagId, date).date })),
    pause: (dagId) => setPaused(dagId, true),
    resume: (dagId) => setPaused(dagId, false),
    async emitAsset(asset, { data } = {}) {
      const at = new Date(system.now).toISOString();
      system.announce({ id: system.newId(), asset, at, interval: { start: at, end: at }, data });
      await driver.settle();
    },
  };
}
