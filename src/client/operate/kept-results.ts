// The runs that a rerun or a mark of tasks goes on from.
import { TempodagError } from '../../base/errors.js';
import type { ClientContext } from '../../temporal/context.js';
import { isRange, resolveRange, resolveRun } from '../read/dates.js';
import { readResults } from '../../temporal/run-reader.js';
import type { DateInput, DateRange } from '../types/index.js';
import type { Dates } from '../../protocol/requests.js';
import type { RunRecord } from '../../core/run/index.js';
import {
  type DateEntry,
  type Entry,
  type Ledger,
  locate,
  onlyDate,
  refuse,
  runsIn,
  showDate,
} from '../../core/keeper/index.js';

/** It was cancelled or marked before its first pass. */
export const neverRan = ({ run }: Entry) => run?.outcome !== undefined && run.rerun === undefined && !run.running;

export function runsNamed(ledger: Ledger, dates: DateInput | DateRange): Dates {
  if (!isRange(dates)) return onlyDate(resolveRun(ledger, dates).from);
  const range = resolveRange(ledger, dates, 'existing');
  if (runsIn(ledger, range).length > 0) return range;
  throw new TempodagError('not_found', `"${ledger.dag.id}" has no run in that range. Use \`tempodag backfill\`.`);
}

/** There is no `record` if the run has yet to begin. Undefined if it has ended and has no results. */
export async function resultsOf(
  ctx: ClientContext,
  ledger: Ledger,
  dateEntry: DateEntry,
): Promise<{ record?: RunRecord } | undefined> {
  const { rerun, running, demand, outcome } = dateEntry.run ?? {};
  if (outcome === undefined && !running && demand) return {};
  const pass = { runId: locate(ledger, dateEntry.from).runId, rerun: rerun ?? -1, bornAt: ledger.bornAt };
  const record = (running ?? rerun !== undefined) ? await readResults(ctx.temporal, pass) : undefined;
  return (record ?? running) ? { record } : undefined;
}

export function refuseWithoutResults(ledger: Ledger, dateEntry: DateEntry, verb: 'rerun' | 'mark'): never {
  const { id } = ledger.dag;
  const date = showDate(ledger, dateEntry.from);
  const cause =
    dateEntry.run?.rerun === undefined
      ? 'it never ran here'
      : `Temporal's retention has removed them, and this store has no copy`;
  const whole = `tempodag ${verb} ${id} "${date}"${verb === 'mark' ? ' --as STATE' : ''}`;
  return refuse(`The run of "${id}" at ${date} has no results to keep: ${cause}. For the whole run: \`${whole}\``);
}
