// The DAGs of a family begin and end on different dates, so some may have no part in what is asked of them all.
import { serverNow } from '../../base/clock.js';
import { TempodagError } from '../../base/errors.js';
import { ALL_DATES, bounds, latestFinished, type Ledger, runsIn } from '../../core/keeper/index.js';
import type { Dates } from '../../protocol/requests.js';
import { datesOf } from '../read/dates.js';
import type { DateInput, DateRange } from '../types/index.js';

/** Why a DAG has nothing to do, if that is so. */
export type Excuse = (ledger: Ledger) => string | undefined;

type Asked = DateInput | Partial<DateRange> | undefined;

/** Undefined if the dates themselves are at fault. It may be reversed, since each DAG has its own `latest`. */
function spanOf(ledger: Ledger, asked: Asked, meaning: 'existing' | 'new'): Dates | undefined {
  const { from, to } = typeof asked === 'string' || asked instanceof Date ? { from: asked, to: asked } : { ...asked };
  try {
    return {
      from: from === undefined ? ALL_DATES.from : datesOf(ledger, from, meaning)[0]!.from,
      to: to === undefined ? ALL_DATES.to : datesOf(ledger, to, meaning).at(-1)!.to,
    };
  } catch (error) {
    if (error instanceof TempodagError) return undefined;
    throw error;
  }
}

export const lacksRuns =
  (asked: Asked): Excuse =>
  (ledger) => {
    if (runsIn(ledger, ALL_DATES).length === 0) return 'It has no runs yet.';
    const span = spanOf(ledger, asked, 'existing');
    return span && (span.from >= span.to || runsIn(ledger, span).length === 0) ? 'It has no run there.' : undefined;
  };

export const lacksIntervals =
  (asked: Asked): Excuse =>
  (ledger) => {
    if (!ledger.dag.schedule) return lacksRuns(asked)(ledger) && 'It has no time schedule.';
    if (!latestFinished(ledger, serverNow())) return 'It has no finished interval yet.';
    const [span, { from, to }] = [spanOf(ledger, asked, 'new'), bounds(ledger)];
    return span && (span.to <= from || span.from >= to) ? 'That lies outside its start and end.' : undefined;
  };
