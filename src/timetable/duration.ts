import type { Duration } from 'luxon';
import { TempodagError } from '../base/errors.js';
import { tidy } from './typed.js';
import { DAY, HOUR, MINUTE, SECOND } from './units.js';

const UNITS: [RegExp, number][] = [
  [/^(ms|msecs?|millis|milliseconds?)$/, 1],
  [/^(s|secs?|seconds?)$/, SECOND],
  [/^(m|mins?|minutes?)$/, MINUTE],
  [/^(h|hrs?|hours?)$/, HOUR],
  [/^(d|days?)$/, DAY],
  [/^(w|wks?|weeks?)$/, 7 * DAY],
];
const UNEVEN = /^(mo|mos|mon|months?|quarters?|y|yrs?|years?)$/;
const TERM = /(\d+(?:\.\d+)?|\.\d+) ?([a-z]+)(?:,? and |, ?| )?/gy;
const LONGEST = 36_500 * DAY;
const EXAMPLES = "Write it like '90s', '5m', '1h30m' or '2 hours'.";

/** Milliseconds. A day is 24 hours. Months, years, `M` and numbers with no unit are refused as ambiguous. */
export function parseDuration(input: string | Duration): number {
  const text = spell(input);
  const refuse = (why: string) =>
    new TempodagError('bad_input', `"${typeof input === 'string' ? input : text}" ${why}`);
  if (text === '0') return 0;
  if (/^[\d.]+$/.test(text)) throw refuse(`has no unit. Write '${text}s' for seconds, or '${text}m' for minutes.`);
  if (/(^|[ pt])-\d/.test(text)) throw refuse('is negative. Use a duration of zero or more.');

  const words = fromIso(text);
  const terms = [...words.matchAll(TERM)];
  if (terms.length === 0 || terms.map(([term]) => term).join('') !== words)
    throw refuse(`is not a duration. ${EXAMPLES}`);
  if (words === text && typeof input === 'string' && /[\d.]\s*M(?![A-Za-z])/.test(input)) {
    const minutes = `Write '${text}' for minutes`;
    throw refuse(`is ambiguous: M could be minutes or months. ${minutes}; for months, use days or a cron schedule.`);
  }
  let total = 0;
  for (const [, amount, unit] of terms) {
    if (UNEVEN.test(unit!)) throw refuse("counts months or years, which differ in length. Use days, such as '30d'.");
    const size = UNITS.find(([names]) => names.test(unit!))?.[1];
    if (size === undefined) throw refuse(`has the unknown unit "${unit}". ${EXAMPLES}`);
    total += Number(amount) * size;
  }
  if (total > LONGEST) throw refuse('is more than 100 years. Use a shorter duration.');
  return Math.round(total);
}

/** A Luxon `Duration` is read through its methods, since it may come from another copy of Luxon. */
function spell(input: string | Duration): string {
  if (typeof (input as Duration | undefined)?.toObject !== 'function')
    return tidy(String(input), 'a duration').toLowerCase();
  if (!(input as Duration).isValid) return 'an invalid Duration';
  const terms = Object.entries((input as Duration).toObject()).filter(([, amount]) => amount !== 0);
  return terms.map(([unit, amount]) => `${amount} ${unit}`).join(' ') || '0';
}

/** In ISO 8601, `M` is months before the `T` and minutes after it. */
function fromIso(text: string): string {
  const iso = /^p([\d.,ymwd]*)(?:t([\d.,hms]+))?$/.exec(text);
  return iso ? `${iso[1]!.replace('m', 'mo')}${iso[2] ?? ''}`.replaceAll(',', '.') : text;
}

/** The spelling that `parseDuration` reads back exactly: `1h30m`, `2d`, `1s500ms`. */
export function formatDuration(milliseconds: number): string {
  let rest = Math.max(0, Math.round(milliseconds));
  let text = '';
  for (const [unit, size] of Object.entries({ d: DAY, h: HOUR, m: MINUTE, s: SECOND, ms: 1 })) {
    if (rest >= size) text += `${Math.floor(rest / size)}${unit}`;
    rest %= size;
  }
  return text || '0s';
}
