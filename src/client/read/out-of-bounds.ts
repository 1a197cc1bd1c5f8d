// What `start` and `end` leave out. A deploy can move them past dates that have runs.
import {
  ALL_DATES,
  bounds,
  countAll,
  type Entry,
  intersect,
  lastDateEntry,
  type Ledger,
  runsIn,
  showDate,
  stateOf,
} from '../../core/keeper/index.js';
import type { Dates } from '../../protocol/requests.js';
import { formatDate } from '../../timetable/date.js';
import { ticksOf } from '../../timetable/ticks.js';

interface Side {
  /** Such as `before the start of "orders" (2024-10-01)`. */
  where: string;
  hasTicks: boolean;
  runs: Entry[];
}

const dates = (count: number) => (count === 1 ? '1 date' : `${count} dates`);

/** The parts of `range` that lie before `start` and after `end`. */
function sidesOf(ledger: Ledger, range: Dates): Side[] {
  const { id, schedule, start, end } = ledger.dag;
  if (!schedule || start === undefined) return [];
  const { from, to } = bounds(ledger);
  const runs = (part: Dates) => (part.from < part.to ? runsIn(ledger, part) : []);
  const [before, after] = [intersect(range, { ...ALL_DATES, to: from }), intersect(range, { ...ALL_DATES, from: to })];
  const ticks = ticksOf(schedule);
  const early = {
    where: `before the start of "${id}" (${formatDate(start, ledger.dag, schedule)})`,
    hasTicks: before.from < before.to && ticks.before(before.to) >= before.from,
    runs: runs(before),
  };
  if (end === undefined) return [early];
  const late = {
    where: `after the end of "${id}" (${showDate(ledger, ticks.before(to))})`,
    hasTicks: after.from < after.to && ticks.after(after.from - 1) < after.to,
    runs: runs(after),
  };
  return [early, late];
}

function describeUnmet(ledger: Ledger, { where, runs }: Side): string | undefined {
  const unmet = runs.filter(({ run }) => stateOf(run) === 'failed' || stateOf(run) === 'cancelled');
  const [first, last] = [unmet[0], unmet.at(-1)];
  if (!first || !last) return undefined;
  const [from, to] = [first, lastDateEntry(ledger, last)].map((entry) => showDate(ledger, entry.from));
  return (
    `Left out: ${dates(countAll(ledger, unmet))} ${where} that ran with no success. ` +
    `To run those again: tempodag rerun ${ledger.dag.id} --from "${from}" --to "${to}" --failed`
  );
}

const joined = (sentences: (string | undefined)[]) => sentences.filter(Boolean).join('\n') || undefined;

export const leftOutOfGaps = (ledger: Ledger): string | undefined =>
  joined(sidesOf(ledger, ALL_DATES).map((side) => describeUnmet(ledger, side)));

export const leftOutOfBackfill = (ledger: Ledger, range: Dates): string | undefined =>
  joined(
    sidesOf(ledger, range).map(
      (side) => describeUnmet(ledger, side) ?? (side.hasTicks ? `Left out: the dates ${side.where}.` : undefined),
    ),
  );

/** A rerun reaches every run, wherever it lies. */
export const reachedByRerun = (ledger: Ledger, range: Dates): string | undefined =>
  joined(
    sidesOf(ledger, range).map(({ where, runs }) =>
      runs.length === 0
        ? undefined
        : `This takes in ${dates(countAll(ledger, runs))} ${where}, which gaps and backfill leave out.`,
    ),
  );
