// Which neighbouring dates share a wide run. It never spans a date that was not asked for, or dates with other params.
import { isWholeRerun, type RunOrder } from '../../protocol/run.js';
import { stepFrom, stepsBetween } from '../../timetable/steps.js';
import { mod } from '../../timetable/units.js';
import { isWhole } from './demand.js';
import { countDates, firstDateEntry, isAt, lastDateEntry, ticksIn } from './entry.js';
import { isSplit, spanOf } from './locate.js';
import { same } from './same.js';
import type { DateStatus, Demand, Entry, Ledger, RunEntry, Width } from './state.js';
import { runsIn } from './timeline.js';
import { stalenessOf } from './corrections/causes.js';

const isStaleRerun = (order: RunOrder) => order.type === 'rerun' && order.selection.stale !== undefined;

/** A repair of other dates than a whole earlier run's starts from nothing too. */
const redoesAll = (order: RunOrder) => isWholeRerun(order) || isStaleRerun(order);

/** Whether what is asked goes on from the results of one run, and so covers all its dates. */
export const needsResults = ({ orders = [], ...demand }: Demand = {}): boolean =>
  !isWhole(demand) && orders.length > 0 && !orders.some(redoesAll);

export const keepsParams = ({ guards, demand = {} }: DateStatus): boolean =>
  Boolean(guards?.includes('params')) && demand.params === undefined && !demand.triggered && !demand.scheduled;

/** Other dates in its run would lose it its params, or give its tasks other idempotency keys. */
const staysInItsRun = (run: DateStatus): boolean => keepsParams(run) || run.keyed !== undefined;

/** A mark is for one run, and a repair from nothing would also run what was left for a person. */
function goesAlone(ledger: Ledger, entry: Entry): boolean {
  const { triggered, orders = [] } = entry.run?.demand ?? {};
  const isAutomatic = orders.some((order) => 'reason' in order && order.reason);
  const isFlagged = isAutomatic && stalenessOf(ledger, entry).some(({ cause, flag }) => flag && !cause.inherited);
  return triggered ?? (isFlagged || !orders.every(redoesAll));
}

/**
 * Whether a date takes all of its wide run with it. No `previous()` has an output for the middle of one, and
 * `rerun --stale` gives tasks the keys that they had.
 */
export function takesItsRun(
  ledger: Ledger,
  entry: Entry,
  isRepair = entry.run?.demand?.orders?.some(isStaleRerun),
): boolean {
  const { wide, keyed, demand, running } = entry.run ?? {};
  const needsAll = (ledger.dag.previous && demand?.params === undefined) || (keyed && isRepair);
  return Boolean(wide && needsAll && !running) && !isSplit(ledger, spanOf(ledger, entry));
}

function mayShare(ledger: Ledger, a: Entry, b: Entry): boolean {
  if (!a.run || !b.run || a.rule !== b.rule || b.run.running || goesAlone(ledger, b) || takesItsRun(ledger, b))
    return false;
  const wereOneRun = same(a.run.wide, b.run.wide) && spanOf(ledger, a).from === spanOf(ledger, b).from;
  return same(a.run.demand, b.run.demand) && (wereOneRun || !(staysInItsRun(a.run) || staysInItsRun(b.run)));
}

/** The dates of the first run that `entries` give, or in `reverse` of the last. They are in order. */
export function firstRunOf(ledger: Ledger, entries: Entry[], most: number, reverse = false): RunEntry {
  const [edge, ...others] = (reverse ? entries.toReversed() : entries) as [Entry, ...Entry[]];
  const ticks = ticksIn(ledger, edge);
  const endOf = (entry: Entry) => (reverse ? lastDateEntry : firstDateEntry)(ledger, entry);
  const seed = endOf(edge);
  const isTick = (time: number) => ticks?.after(time - 1) === time;
  if (most < 2 || !ticks || isAt(ledger, edge) || !edge.run || edge.run.running || goesAlone(ledger, edge)) return seed;
  if (!isTick(seed.from) || !isTick(seed.to)) return seed;

  let { from, to } = seed;
  let size = 1;
  for (const entry of [edge, ...others]) {
    if (entry !== edge && ((reverse ? entry.to !== from : entry.from !== to) || !mayShare(ledger, seed, endOf(entry))))
      break;
    const within = staysInItsRun(edge.run) ? spanOf(ledger, seed) : entry;
    const room = reverse
      ? ticks.count(Math.max(entry.from, within.from), from)
      : ticks.count(to + 1, Math.min(entry.to, within.to) + 1);
    const more = Math.min(room, most - size);
    if (more > 0 && reverse) from = stepFrom(ticks, from, -more);
    else if (more > 0) to = stepFrom(ticks, to, more);
    if ((size += more) === most) break;
  }
  return { ...(reverse ? edge : seed), from, to };
}

/** The runs that these dates would make, if all were asked for whole. */
export function* runsToMake(ledger: Ledger, entries: Entry[], isRepair = false): Generator<RunEntry> {
  const most = ledger.dag.intervalsPerRun ?? 1;
  for (let [position, time] = [0, -Infinity]; position < entries.length;) {
    const entry = entries[position]!;
    const rest = { ...entry, from: entry.interval ? entry.from : Math.max(entry.from, time) };
    if (rest.from >= rest.to) position++;
    else {
      const run = takesItsRun(ledger, rest, isRepair)
        ? spanOf(ledger, rest)
        : firstRunOf(ledger, [rest, ...entries.slice(position + 1, position + most)], most);
      yield run;
      if (entry.interval) position++;
      else time = run.to;
    }
  }
}

/** Whether these are just the dates of the run that they have, if they have one. */
export function isSameRun(ledger: Ledger, dates: RunEntry): boolean {
  const span = spanOf(ledger, dates);
  return (
    span.from === dates.from && span.to === dates.to && !isSplit(ledger, span) && dates.run?.lastPass === undefined
  );
}

/** It is a neighbour's if that lines up, so that their entries merge. */
export function widthOf(ledger: Ledger, dates: RunEntry): Width | undefined {
  const [size, ticks] = [countDates(ledger, dates), ticksIn(ledger, dates)];
  if (size === 1 || !ticks) return undefined;
  const near = ledger.intervals.filter(
    ({ from, to, rule }) =>
      rule === dates.rule && (to === dates.from || from === dates.to || (from < dates.to && to > dates.from)),
  );
  const linesUp = (wide?: Width) =>
    wide?.size === size && mod(stepsBetween(ticks, wide.origin, dates.from), size) === 0;
  return near.map(({ run }) => run?.wide).find(linesUp) ?? { origin: dates.from, size };
}

/** One date for each run among the entries, which is the first that it has there. A queued date has no run yet. */
export function oneDatePerRun(ledger: Ledger, entries: Entry[]): Entry[] {
  const seen = new Set<string>();
  return entries.flatMap((entry) => {
    const { wide, demand, running, outcome, marked } = entry.run ?? {};
    if (!wide || (demand && !running)) return entry;
    const firsts: Entry[] = [];
    for (let rest = entry; rest.from < rest.to;) {
      const { from, to } = spanOf(ledger, rest);
      const name = JSON.stringify([from, to, outcome, marked]);
      if (!seen.has(name)) firsts.push(firstDateEntry(ledger, rest));
      seen.add(name);
      rest = { ...rest, from: to };
    }
    return firsts;
  });
}

/** Widens each range to the wide runs at its ends. */
export function withWholeRuns(ledger: Ledger, entries: Entry[]): Entry[] {
  const ranges: { from: number; to: number }[] = [];
  const narrow = entries.filter(({ run }) => !run?.wide);
  for (const entry of entries.filter(({ run }) => run?.wide).sort((a, b) => a.from - b.from)) {
    const [{ from }, { to }] = [spanOf(ledger, entry), spanOf(ledger, lastDateEntry(ledger, entry))];
    const last = ranges.at(-1);
    if (last && from < last.to) last.to = Math.max(last.to, to);
    else ranges.push({ from, to });
  }
  const wide = ranges.flatMap((dates) => runsIn(ledger, dates).filter(({ run }) => run?.wide));
  return [...narrow, ...wide].sort((a, b) => a.from - b.from);
}
