import { TempodagError } from '../base/errors.js';
import { formatDuration, parseDuration } from './duration.js';
import type { Rate } from './types.js';

const RATE = /^(\d+(?:\.\d+)?|\.\d+)\s*(?:\/|\bper\b)\s*(.+)$/i;
const EXAMPLES = "Write it like '6/s', '100/m', '5000/h' or '1/10s'.";

/** A count under one, as in `0.5/s`, means one in a longer span. */
export function parseRate(text: string): Rate {
  const refuse = (why: string) => new TempodagError('bad_input', `"${text}" ${why}. ${EXAMPLES}`);
  const [, amount, span] = RATE.exec(text.trim()) ?? [];
  if (amount === undefined || span === undefined) throw refuse('is not a rate');
  const count = Number(amount);
  const per = parseDuration(/^[\d.]/.test(span) ? span : `1${span}`);
  if (count === 0 || per === 0) throw refuse('is not a rate above zero');
  if (count < 1) return { count: 1, per: Math.ceil(per / count) };
  if (!Number.isSafeInteger(count)) throw refuse('does not give a whole number of attempts');
  return { count, per };
}

export const formatRate = ({ count, per }: Rate): string =>
  `${count}/${formatDuration(per).replace(/^1(?=[a-z]+$)/, '')}`;
