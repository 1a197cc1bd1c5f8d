// Backfills and triggers sent to the Temporal Schedule. A firing only makes the keeper read what was asked for.
import { DAY } from '../../timetable/units.js';
import { pollDelay, type Turn } from './commands.js';
import { type Actions, inferRequests } from './inferred-requests.js';
import { type Patches, takeEarlierFirings, takePatches } from './patches.js';
import { type Firings, isRetired, type Ledger, type ScheduleRequests } from './state.js';
import { doubtSchedule } from './pause.js';
import { joinRanges, rangeOf } from './tick-ranges.js';
import { describeRetired, warn } from './warnings.js';

/** Temporal sends ten ticks a second, which one read can answer. */
const BETWEEN_READS_MS = 1_000;
const SLOWEST_READ_MS = 300_000;
/** Of ranges, and of triggers. They are held only until the next read. */
const FIRINGS_KEPT = 200;

/** What the Schedule shows of people's requests. `history` is absent where the server does not give it. */
export interface RequestReading extends Actions {
  history?: Patches;
  /** Of the deployment that it holds. */
  deployedAt?: number;
}

const noFirings = (): Firings => ({ ticks: [], triggers: [] });

/** For a new Schedule, all of whose requests are this ledger's to take up. */
export function noRequests(): ScheduleRequests {
  return { position: { time: 0 }, ranges: [], heard: noFirings(), due: noFirings(), skipped: 0, startedUntil: 0 };
}

/** For a Schedule whose requests were somebody else's to handle until `time`. Their ticks may still be coming. */
export function requestsAfter(time: number, skipped?: number): ScheduleRequests {
  return { ...noRequests(), position: { time: time - DAY }, handledUntil: time, skipped, startedUntil: time };
}

export function readRequestsBy({ schedule }: Ledger, time: number): void {
  const earliest = (schedule.requests.lastReadAt ?? 0) + BETWEEN_READS_MS;
  schedule.readAt = Math.min(schedule.readAt ?? Infinity, Math.max(time, earliest));
}

/** Holds firings that seem to be a person's until a read has shown what they stand for. */
export function holdFirings(ledger: Ledger, firings: { ticks?: number[]; triggers?: number[] }, now: number): void {
  const { ticks = [], triggers = [] } = firings;
  const { requests } = ledger.schedule;
  requests.heard = joinFirings(ledger, requests.heard, { ticks: ticks.map(rangeOf), triggers });
  readRequestsBy(ledger, now);
}

function joinFirings({ dag }: Ledger, a: Firings, b: Firings): Firings {
  const ticks = dag.schedule ? joinRanges(dag.schedule, [...a.ticks, ...b.ticks]) : [];
  const triggers = [...a.triggers, ...b.triggers];
  const overflowed =
    a.overflowed || b.overflowed || Math.max(ticks.length, triggers.length) > FIRINGS_KEPT || undefined;
  return { ticks: ticks.slice(0, FIRINGS_KEPT), triggers: triggers.slice(0, FIRINGS_KEPT), overflowed };
}

export function readRequestsIfDue(ledger: Ledger, turn: Turn): void {
  const { schedule, busy } = ledger;
  if (busy.readingRequests || schedule.readAt === undefined) return;
  if (schedule.readAt > turn.now) return turn.wakeBy(schedule.readAt);
  const { requests } = schedule;
  busy.readingRequests = true;
  delete schedule.readAt;
  // A firing that comes from now on may be of a request that this read is too early for.
  requests.due = joinFirings(ledger, requests.due, requests.heard);
  requests.heard = noFirings();
  requests.lastReadAt = turn.now;
  turn.commands.push({ type: 'read_requests', after: requests.position });
}

/** There is no `reading` if there is no Schedule. */
export function requestsRead(ledger: Ledger, reading: RequestReading | undefined, now: number): void {
  const { requests } = ledger.schedule;
  delete ledger.busy.readingRequests;
  // The check before a scheduled start does not look for a deploy that nobody has told of.
  if ((reading?.deployedAt ?? ledger.deployedAt) !== ledger.deployedAt) doubtSchedule(ledger, now);
  if (reading?.history) {
    takePatches(ledger, reading.history, now);
    if (reading.history.more) return readRequestsBy(ledger, now);
    takeEarlierFirings(ledger, requests.due, now);
  } else if (isRetired(ledger)) {
    const { ticks, triggers } = requests.due;
    if (ticks.length + triggers.length > 0) warn(ledger, { message: describeRetired(ledger), at: now });
  } else if (reading) {
    const waitUntil = inferRequests(ledger, reading, now);
    if (waitUntil !== undefined) return readRequestsBy(ledger, waitUntil);
    requests.handledUntil = now;
    delete requests.lost;
  }
  requests.due = noFirings();
  requests.skipped = reading?.skipped ?? 0;
  requests.startedUntil = Math.max(requests.startedUntil, ...(reading?.recent ?? []).map(({ startedAt }) => startedAt));
  // While a tick's workflow is open, Temporal drops a request's firings, so nothing else would tell of that request.
  if (reading?.open) {
    const age = now - (requests.openSince ??= now);
    readRequestsBy(ledger, age < 5_000 ? now : now + pollDelay(age, SLOWEST_READ_MS));
  } else {
    delete requests.openSince;
  }
}
