import { emptyOutbox } from '../../protocol/outbox.js';
import { isSameRelease } from '../../protocol/fit.js';
import { FORMAT } from '../../protocol/release.js';
import { pinOffsets } from '../../timetable/pin.js';
import { ticksOf } from '../../timetable/ticks.js';
import { queuedEntries, withdraw } from './demand.js';
import { ALL_DATES, intervalOf, isAt, lastDateEntry, slice } from './entry.js';
import { type DagHeader, headerOf, ownTracked } from './header.js';
import { withNewOffsets } from './offsets.js';
import { record, replace } from './record.js';
import { same } from './same.js';
import { noRequests, requestsAfter } from './schedule-requests.js';
import { type Entry, isRetired, type Ledger } from './state.js';
import { bounds, dateEntryHolding, finishedBefore, latestFinished } from './timeline.js';
import { track } from './watches.js';
import { describeRetired, warn } from './warnings.js';
import type { Dates } from '../../protocol/requests.js';
import type { Deployment } from '../../protocol/deployment.js';
import { inheritAgain } from './corrections/inherit.js';
import { keepRestates } from './corrections/restate.js';

export function createLedger({ project, plan, deployedAt, retired }: Deployment): Ledger {
  const dag = pinOffsets(headerOf(plan));
  const ledger: Ledger = {
    format: FORMAT,
    project,
    dag,
    deployedAt,
    rules: dag.schedule ? [dag.schedule] : [],
    intervals: [],
    instants: [],
    schedule: {
      checkedAt: 0,
      interrupted: true,
      requests: noRequests(),
      missed: 0,
      firingSince: deployedAt,
      liveTicks: [],
      doubtfulTicks: [],
    },
    active: [],
    backfills: [],
    watches: [],
    outbox: emptyOutbox(),
    tracked: ownTracked(dag),
    events: [],
    deliveries: [],
    seq: 0,
    warnings: [],
    busy: {},
  };
  beginSchedule(ledger, deployedAt);
  keepDeadlines(ledger, deployedAt);
  keepRestates(ledger, deployedAt);
  if (retired) retire(ledger, deployedAt);
  return ledger;
}

/** For a DAG whose ledger is gone. Catching up would repeat all that it ever ran, so it goes on from now. */
export function replaceLostLedger(deployment: Deployment, now: number): Ledger {
  const ledger = createLedger({ ...deployment, deployedAt: now });
  ledger.deployedAt = deployment.deployedAt;
  const { id, schedule } = ledger.dag;
  if (schedule) passOver(ledger, now);
  ledger.schedule.requests = { ...requestsAfter(now), lost: true };
  const message =
    `The ledger of "${id}" was lost with its keeper, so earlier dates show as gaps and are not caught up. ` +
    `Record those that ran with \`tempodag mark ${id} --from DATE --to DATE --as success\`, and backfill the rest.`;
  warn(ledger, { message, at: now });
  return ledger;
}

export function deploy(ledger: Ledger, deployment: Deployment, now: number): void {
  const { deployedAt, retired = false } = deployment;
  if (ledger.provisional) confirm(ledger, deployment);
  changePlan(ledger, deployment, now);
  ledger.deployedAt = deployedAt;
  if (ledger.expected && ledger.expected.deployedAt <= deployedAt) delete ledger.expected;
  if (retired === isRetired(ledger)) return;
  (retired ? retire : bringBack)(ledger, Math.min(deployedAt, now));
}

/** The deploy that created the Schedule may not be the one that started the keeper, whose Plan then leaves no trace. */
function confirm(ledger: Ledger, deployment: Deployment): void {
  const { dag, rules, cursor, deadlines, restates, tracked, schedule } = createLedger(deployment);
  Object.assign(ledger, { dag, rules, cursor, deadlines, restates });
  Object.assign(ledger.schedule, { pausedSince: undefined, firingSince: schedule.firingSince });
  track(ledger, tracked);
  ledger.events = ledger.events.filter(({ asset }) => dag.onAssets?.assets.includes(asset));
  delete ledger.provisional;
  delete ledger.expected;
}

function retire(ledger: Ledger, at: number): void {
  ledger.retirement = { since: at };
  keepDeadlines(ledger, at);
}

/** As after a pause, `catchup` decides what runs of the time between. */
function bringBack(ledger: Ledger, at: number): void {
  ledger.retirement &&= { ...ledger.retirement, until: at };
  ledger.schedule.interrupted = true;
  ledger.schedule.firingSince = at;
  ledger.warnings = ledger.warnings.filter(({ message }) => message !== describeRetired(ledger));
  keepDeadlines(ledger, at);
}

function changePlan(ledger: Ledger, { plan, deployedAt }: Deployment, now: number): void {
  // The request may have waited for a worker, but it cannot change an interval that has a run by now.
  const at = Math.max(Math.min(deployedAt, now), lastOccupied(ledger));
  const old = ledger.dag;
  const dag = pinOffsets(headerOf(plan), old, at);
  if (isSameRelease(old, dag) && old.offsets === dag.offsets) return;
  const inProgress = dateEntryHolding(ledger, at);
  ledger.rules = withNewOffsets(ledger.rules, old, dag);
  ledger.dag = dag;
  if (dag.schedule && !ledger.rules.some((rule) => same(rule, dag.schedule))) ledger.rules.push(dag.schedule);
  if (!same(old.schedule, dag.schedule)) changeSchedule(ledger, old, inProgress, at);
  dropUnwanted(ledger, old, at);
  keepDeadlines(ledger, at);
  track(ledger, ownTracked(dag));
  keepRestates(ledger, Math.min(deployedAt, now));
  inheritAgain(ledger);
  ledger.events = ledger.events.filter(({ asset }) => dag.onAssets?.assets.includes(asset));
}

function lastOccupied(ledger: Ledger): number {
  const last = ledger.intervals.findLast(({ run }) => run);
  return last ? intervalOf(ledger, lastDateEntry(ledger, last)).end : -Infinity;
}

function beginSchedule(ledger: Ledger, at: number): void {
  const { schedule, catchup, end } = ledger.dag;
  ledger.schedule.interrupted = true;
  if (schedule && !catchup && end !== undefined && end < at) passOver(ledger, at);
}

/** Moves the cursor past all that has finished, but not past `end`, which a deploy may lift. */
export function passOver(ledger: Ledger, at: number): void {
  const date = Math.min(finishedBefore(ledger, at), bounds(ledger).to);
  ledger.cursor = Math.max(ledger.cursor ?? date, date);
}

/** A changed schedule counts from its deploy: the interval then in progress ends at its next tick. */
function changeSchedule(ledger: Ledger, old: DagHeader, inProgress: Entry | undefined, at: number): void {
  const { schedule } = ledger.dag;
  if (inProgress && isAt(ledger, inProgress)) {
    // That run has no interval to finish, and gives back the time that it stood for.
    const to = Math.max(at, inProgress.from + 1);
    if (inProgress.run) replace(ledger, inProgress, { ...inProgress, to });
    for (const { slot: dateEntry } of ledger.active) if (dateEntry.from === inProgress.from) dateEntry.to = to;
  } else if (inProgress && !inProgress.run) {
    record(ledger, inProgress, undefined);
    const { from, to } = bounds(ledger);
    if (schedule && inProgress.from >= from && inProgress.from < to) {
      const bridge = { from: inProgress.from, to: ticksOf(schedule).after(at) };
      replace(ledger, bridge, bridge);
    }
  }
  ledger.schedule.firingSince = at;
  if (!old.schedule) beginSchedule(ledger, at);
}

/** Takes off the queue the scheduled runs that the new Plan would not have asked for. */
function dropUnwanted(ledger: Ledger, old: DagHeader, at: number): void {
  const { catchup, schedule } = ledger.dag;
  const wanted = bounds(ledger);
  if (old.catchup && !catchup) wanted.from = Math.max(wanted.from, latestFinished(ledger, at)?.from ?? wanted.from);
  if (schedule) unschedule(ledger, { ...ALL_DATES, to: wanted.from });
  const [first] = unschedule(ledger, schedule ? { ...ALL_DATES, from: wanted.to } : ALL_DATES);
  // The schedule owes these again if `end` is lifted, or it is put back.
  if (first) ledger.cursor = first.from;
}

function unschedule(ledger: Ledger, dates: Dates): Entry[] {
  const entries = queuedEntries(ledger).flatMap((entry) =>
    entry.run?.demand?.scheduled && !entry.interval ? (slice(ledger, entry, dates) ?? []) : [],
  );
  for (const entry of entries) withdraw(ledger, entry, { ...entry.run?.demand, scheduled: undefined });
  return entries;
}

/** A new deadline applies from the latest finished interval on, so that a catchup of years pages nobody. */
function keepDeadlines(ledger: Ledger, at: number): void {
  const { deadline, schedule } = ledger.dag;
  if (deadline === undefined || !schedule || isRetired(ledger)) delete ledger.deadlines;
  else ledger.deadlines ??= { cursor: latestFinished(ledger, at)?.from ?? finishedBefore(ledger, at), since: at };
}
