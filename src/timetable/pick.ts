import { TempodagError } from '../base/errors.js';
import { formatDate, parseDate, type ParsedDate } from './date.js';
import { intervalAt, latestFinished } from './intervals.js';
import { isTick, ticksOf } from './ticks.js';
import type { Interval, TickRule, Timing } from './types.js';

type Named = Exclude<ParsedDate, { kind: 'latest' }>;

const MOST_LISTED = 24;

const refuse = (message: string) => new TempodagError('bad_input', message);
const show = (plan: Timing, time: number) => formatDate(time, plan, plan.schedule);
const within = ({ start = -Infinity, end = Infinity }: Timing, time: number) => time >= start && time <= end;

/**
 * The one interval that `date` names by the schedule alone, finished or not. `latest` is the latest finished one.
 * Without a time schedule the interval is empty, at that date or at `now`.
 */
export function pickRun(plan: Timing, date: string | Date, now: number): Interval {
  const parsed = parseDate(date, plan);
  const { schedule } = plan;
  if (parsed.kind === 'latest' && schedule) return latest(plan, schedule, now);

  const named: Named = parsed.kind === 'latest' ? { kind: 'instants', times: [now] } : parsed;
  const [from, to] = named.kind === 'day' ? [named.start, named.end - 1] : [named.times[0]!, named.times.at(-1)!];
  const text = typeof date === 'string' && parsed.kind !== 'latest' ? date.trim() : show(plan, from);
  if (to < (plan.start ?? to) || from > (plan.end ?? from)) throw outOfBounds(plan, text, to < (plan.start ?? to));

  const times = candidates(plan, named);
  if (times.length > 1) {
    const list = times
      .slice(0, MOST_LISTED)
      .map((time) => `"${show(plan, time)}"`)
      .join(', ');
    const more = times.length > MOST_LISTED ? ' and more' : '';
    throw refuse(`${text} names several runs of DAG "${plan.id}". Give one of ${list}${more}.`);
  }
  const [time] = times;
  if (time === undefined) throw noSuchRun(plan, text, from, to);
  return schedule ? intervalAt(schedule, time) : { start: time, end: time };
}

/** The logical dates that are meant, up to one more than a message lists. */
function candidates(plan: Timing, named: Named): number[] {
  const { schedule } = plan;
  if (named.kind === 'instants')
    return named.times.filter((time) => within(plan, time) && (!schedule || isTick(schedule, time)));
  const from = Math.max(named.start, plan.start ?? -Infinity);
  if (!schedule) return [from];
  const ticks = ticksOf(schedule);
  const times: number[] = [];
  for (
    let tick = ticks.after(from - 1);
    tick < named.end && within(plan, tick) && times.length <= MOST_LISTED;
    tick = ticks.after(tick)
  ) {
    times.push(tick);
  }
  return times;
}

function latest(plan: Timing, schedule: TickRule, now: number): Interval {
  const ticks = ticksOf(schedule);
  const finished = latestFinished(schedule, now);
  const tick = plan.end === undefined ? finished.start : Math.min(finished.start, ticks.before(plan.end + 1));
  if (within(plan, tick)) return intervalAt(schedule, tick);
  const first = intervalAt(schedule, ticks.after((plan.start ?? tick) - 1));
  throw refuse(
    `DAG "${plan.id}" has no finished interval yet: its first, ${show(plan, first.start)}, ` +
      `is over at ${formatDate(first.end, plan)} (${plan.timezone}). Wait until then, or move its start earlier.`,
  );
}

function outOfBounds(plan: Timing, text: string, early: boolean): TempodagError {
  const ticks = plan.schedule && ticksOf(plan.schedule);
  const bound = early ? plan.start! : plan.end!;
  const nearest = (early ? ticks?.after(bound - 1) : ticks?.before(bound + 1)) ?? bound;
  const [where, which] = early ? ['before the start', 'first'] : ['after the end', 'last'];
  return refuse(`${text} is ${where} of DAG "${plan.id}". Its ${which} logical date is ${show(plan, nearest)}.`);
}

function noSuchRun(plan: Timing, text: string, from: number, to: number): TempodagError {
  const ticks = plan.schedule && ticksOf(plan.schedule);
  const nearest = ticks ? [ticks.before(from), ticks.after(to)].filter((time) => within(plan, time)) : [];
  const list = nearest.map((time) => show(plan, time)).join(' and ');
  const hint =
    nearest.length === 0
      ? 'Check its start and end.'
      : `The nearest ${nearest.length > 1 ? 'are' : 'is'} ${list} (${plan.timezone}).`;
  return refuse(`${text} is not a logical date of DAG "${plan.id}". ${hint}`);
}
