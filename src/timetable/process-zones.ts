// The zone data of this process, which changes with Node. Nothing else asks `Intl` for an offset.
import { encodeOffsets, HISTORY, type OffsetSource, type Shift } from './offsets.js';
import { cached, DAY, HOUR, MINUTE, SECOND } from './units.js';

/** No zone has changed its clocks and changed them back within this time, so probes this far apart miss nothing. */
const PROBE = 4 * DAY;

export function processSource(timeZone: string): OffsetSource {
  if (timeZone === 'UTC') return () => ({ offset: 0, shifts: [] });
  const format = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset', weekday: 'narrow' });

  function lookUp(time: number): number {
    const match = /GMT([+-])(\d\d):(\d\d)(?::(\d\d))?/.exec(format.format(time));
    if (!match) return 0;
    const size = Number(match[2]) * HOUR + Number(match[3]) * MINUTE + Number(match[4] ?? 0) * SECOND;
    return match[1] === '-' ? 0 - size : size;
  }

  function findChange(early: number, late: number, before: number): number {
    while (late - early > SECOND) {
      const middle = early + Math.floor((late - early) / 2 / SECOND) * SECOND;
      if (lookUp(middle) === before) early = middle;
      else late = middle;
    }
    return late;
  }

  return (from, to) => {
    const offset = lookUp(from);
    const shifts: Shift[] = [];
    for (let early = from, before = offset; early < to; early += PROBE) {
      const late = Math.min(early + PROBE, to);
      const after = lookUp(late);
      if (after !== before) shifts.push({ at: findChange(early, late, before), before, after });
      before = after;
    }
    return { offset, shifts };
  };
}

const known = new Map<string, string>();

/** A zone's whole history, encoded. */
export const processOffsets = (timeZone: string): string =>
  cached(known, timeZone, () => encodeOffsets(processSource(timeZone)(...HISTORY)));
