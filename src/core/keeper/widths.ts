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

/** A repair of other dates than a whole earlier run's starts from nothing too. */
const redoesAll = (order: RunOrder) =>
  isWholeRerun(order) || (order.type === 'rerun' && order.selection.stale !== undefined);

/** Whether what is asked goes on from the results of one run, and so covers all its dates. */
export const needsResults = ({ orders = [], ...demand }: Demand = {}): boolean =>
  !isWhole(demand) && orders.length > 0 && !orders.some(redoesAll);

export const keepsParams = ({ guards, demand = {} }: DateStatus): boolean =>
  Boolean(guards?.includes('params')) && demand.params === undefined && !demand.triggered && !demand.scheduled;

/** A mark is for one run, and a wide run would give a task that has used its key another. */
function goesAlone({ demand = {}, keyed }: DateStatus): boolean {
  const { triggered, orders = [] } = demand;
  return (
    triggered ??
    (!orders.every(redoesAll) || (keyed !== undefined && orders.some((order) => 'reason' in order && order.reason)))
  );
}

function mayShare(ledger: Ledger, a: Entry, b: Entry): boolean {
  if (!a.run || !b.run || a.rule !== b.rule || b.run.running || goesAlone(b.run)) return false;
  const haveOwnParams = keepsParams(a.run) || keepsParams(b.run);
  const wereOneRun = same(a.run.wide, b.run.wide) && spanOf(ledger, a).from === spanOf(ledger, b).from;
  return same(a.run.demand, b.run.demand) && (!haveOwnParams || wereOneRun);
}

/** The dates of the first run that `entries` give, or in `reverse` of the last. They are in order. */
export function firstRunOf(ledger: Ledger, entries: Entry[], most: number, reverse = false): RunEntry {
  const [edge, ...others] = (reverse ? entries.toReversed() : entries) as [Entry, ...Entry[]];
  const ticks = ticksIn(ledger, edge);
  const endOf = (entry: Entry) => (reverse ? lastDateEntry : firstDateEntry)(ledger, entry);
  const seed = endOf(edge);
  const isTick = (time: number) => ticks?.after(time - 1) === time;
  if (most < 2 || !ticks || isAt(ledger, edge) || !edge.run || edge.run.running || goesAlone(edge.run)) return seed;
  if (!isTick(seed.from) || !isTick(seed.to)) return seed;

  let { from, to } = seed;
  let size = 1;
  for (const entry of [edge, ...others]) {
    if (entry !== edge && ((reverse ? entry.to !== from : entry.from !== to) || !mayShare(ledger, seed, endOf(entry))))
      break;
    // Dates that keep their params stay within the run that had them.
    const within = keepsParams(edge.run) ? spanOf(ledger, seed) : entry;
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
export function* runsToMake(ledger: Ledger, entries: Entry[]): Generator<RunEntry> {
  const most = ledger.dag.intervalsPerRun ?? 1;
  for (let [position, time] = [0, -Infinity]; position < entries.length;) {
    const entry = entries[position]!;
    const rest = { ...entry, from: entry.interval ? entry.from : Math.max(entry.from, time) };
    if (rest.from >= rest.to) position++;
    else {
      const run = firstRunOf(ledger, [rest, ...entries.slice(position + 1, position + most)], most);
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
