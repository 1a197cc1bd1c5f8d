// Release 1 stored no offsets, and asked the process for them. Its ledger shows whether that process had older data.
import { decodeOffsets, encodeOffsets, HISTORY, projectOffsets } from '../../timetable/offsets.js';
import { pinOffsets } from '../../timetable/pin.js';
import { processOffsets } from '../../timetable/process-zones.js';
import { isTick } from '../../timetable/ticks.js';
import { same } from './same.js';
import type { Ledger } from './state.js';

/** How many clock changes the older data may have lacked. */
const CHANGES_TRIED = 20;

export function offsetsOfFormat1(ledger: Pick<Ledger, 'dag' | 'rules' | 'intervals'>): Pick<Ledger, 'dag' | 'rules'> {
  const { timezone } = ledger.dag;
  const dag = timezone === 'UTC' ? ledger.dag : pinOffsets({ ...ledger.dag, offsets: offsetsThatCut(ledger) });
  const rules = ledger.rules.map((rule) => {
    if (rule.kind === 'every' || rule.timezone === 'UTC') return rule;
    return { ...rule, offsets: rule.timezone === timezone ? dag.offsets : processOffsets(rule.timezone) };
  });
  return { dag, rules };
}

/**
 * The process's own, if the latest run ended on one of their ticks. Otherwise, older data knew the zone's history up
 * to some clock change, and from there either kept the clocks still or repeated their yearly changes.
 */
function offsetsThatCut({ dag, rules, intervals }: Pick<Ledger, 'dag' | 'rules' | 'intervals'>): string {
  const own = processOffsets(dag.timezone);
  const { schedule } = dag;
  if (!schedule || schedule.kind === 'every') return own;
  // Offsets differ only within that history, and the work below grows with the years that it spans.
  const ran = intervals.filter(
    ({ run, from, to }) => run && [from, to].every((at) => at >= HISTORY[0] && at <= HISTORY[1]),
  );
  const isTodays = ({ rule = -1 }) => same(rules[rule], schedule);
  const last = ran.at(-1);
  const cuts = (offsets: string, times: number[]) => {
    const rule = { ...schedule, offsets };
    return times.filter((time) => isTick(rule, time)).length;
  };
  if (!last || !isTodays(last) || cuts(own, [last.to]) > 0) return own;

  const { offset, shifts } = decodeOffsets(own)(HISTORY[0], last.to);
  const guesses = shifts.slice(-CHANGES_TRIED).flatMap((_, dropped) => {
    const known = { offset, shifts: shifts.slice(0, shifts.length - dropped) };
    return [projectOffsets(known), encodeOffsets(known)];
  });
  const seams = ran.filter(isTodays).flatMap(({ from, to }) => [from, to]);
  let [best, most] = [own, cuts(own, seams)];
  for (const guess of guesses.filter((offsets) => cuts(offsets, [last.to]) > 0)) {
    const count = cuts(guess, seams);
    if (count > most) [best, most] = [guess, count];
  }
  return best;
}
