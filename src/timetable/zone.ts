import { TempodagError } from '../base/errors.js';
import { suggest } from '../base/suggest.js';
import { ascending, cached, DAY, HOUR, MINUTE, SECOND, span } from './units.js';

// A "wall" time is what the zone's clocks show, written as the epoch milliseconds of the same reading in UTC.

/** A clock change. Offsets are milliseconds ahead of UTC. */
export interface Shift {
  at: number;
  before: number;
  after: number;
}

/** No zone has changed its clocks and changed them back within this time, so probes this far apart miss nothing. */
const PROBE = 4 * DAY;
export const CHUNK = 16 * PROBE;

/** A zone's offsets. Asking ICU is slow, so clock changes are found once for each stretch of time, and kept. */
export class Zone {
  private readonly chunks = new Map<number, { offset: number; shifts: Shift[] }>();
  private readonly format?: Intl.DateTimeFormat;

  constructor(timeZone: string) {
    if (timeZone === 'UTC') return;
    this.format = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset', weekday: 'narrow' });
  }

  offsetAt(time: number): number {
    const { offset, shifts } = this.chunk(Math.floor(time / CHUNK));
    return shifts.findLast((shift) => shift.at <= time)?.after ?? offset;
  }

  /** The clock changes from `from` to `to`, both included. */
  shifts(from: number, to: number): Shift[] {
    return span(Math.floor((from - 1) / CHUNK), Math.floor(to / CHUNK))
      .flatMap((index) => this.chunk(index).shifts)
      .filter(({ at }) => at >= from && at <= to);
  }

  /** When the clocks show `wall`: twice in a repeated hour. A skipped time moves later by the length of the gap. */
  instantsOf(wall: number): number[] {
    const candidates = [wall - this.offsetAt(wall - DAY), wall - this.offsetAt(wall + DAY)];
    const real = candidates.filter((time) => time + this.offsetAt(time) === wall);
    return real.length > 0 ? ascending(real) : candidates.slice(0, 1);
  }

  private chunk(index: number) {
    return cached(this.chunks, index, () => {
      const offset = this.lookUp(index * CHUNK);
      const shifts: Shift[] = [];
      for (let from = index * CHUNK, before = offset; from < (index + 1) * CHUNK; from += PROBE) {
        const after = this.lookUp(from + PROBE);
        if (after !== before) shifts.push({ at: this.findChange(from, from + PROBE, before), before, after });
        before = after;
      }
      return { offset, shifts };
    });
  }

  private findChange(early: number, late: number, before: number): number {
    while (late - early > SECOND) {
      const middle = early + Math.floor((late - early) / 2 / SECOND) * SECOND;
      if (this.lookUp(middle) === before) early = middle;
      else late = middle;
    }
    return late;
  }

  private lookUp(time: number): number {
    const match = this.format && /GMT([+-])(\d\d):(\d\d)(?::(\d\d))?/.exec(this.format.format(time));
    if (!match) return 0;
    const size = Number(match[2]) * HOUR + Number(match[3]) * MINUTE + Number(match[4] ?? 0) * SECOND;
    return match[1] === '-' ? 0 - size : size;
  }
}

const zones = new Map<string, Zone>();

export const zoneOf = (name: string): Zone => cached(zones, name, () => new Zone(name));

/** The IANA spelling of a zone's name, which Temporal needs to the letter. */
export function parseZone(text: string): string {
  const typed = text
    .trim()
    .replace(/\s*\/\s*/g, '/')
    .replace(/\s+/g, '_');
  if (/^(utc|gmt|z)$/i.test(typed)) return 'UTC';
  // ICU also takes abbreviations such as IST and CST, each of which stands for several zones.
  const known = typed.includes('/') ? resolveZone(typed) : undefined;
  if (known === undefined) {
    const all = Intl.supportedValuesOf('timeZone');
    const near = suggest(typed, all) ?? all.find((name) => name.toLowerCase().endsWith(`/${typed.toLowerCase()}`));
    const fix = near ? `Did you mean "${near}"?` : 'Use an IANA name, such as "America/New_York" or "UTC".';
    throw new TempodagError('bad_input', `"${text}" is not a time zone. ${fix}`);
  }
  // ICU answers with old names, such as Asia/Calcutta for Asia/Kolkata. The user's choice of city stands.
  const renamed =
    known.toLowerCase() !== typed.toLowerCase() && /^(africa|america|asia|atlantic|europe|pacific)\//i.test(typed);
  return renamed ? typed.toLowerCase().replace(/(?<![a-z])[a-z]/g, (letter) => letter.toUpperCase()) : known;
}

function resolveZone(timeZone: string): string | undefined {
  try {
    return new Intl.DateTimeFormat('en-US', { timeZone }).resolvedOptions().timeZone;
  } catch {
    return undefined;
  }
}
