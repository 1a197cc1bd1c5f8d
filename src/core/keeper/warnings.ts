import { onlyDate } from './entry.js';
import { stateOf } from './summary.js';
import { runsIn } from './timeline.js';
import type { Ledger, Warning } from './state.js';
import type { Dates } from '../../protocol/requests.js';

const KEPT = 5;
export const SHOWN_FOR = 7 * 86_400_000;

export function warn(ledger: Ledger, warning: Warning): void {
  ledger.warnings = [...ledger.warnings.filter(({ message }) => message !== warning.message), warning].slice(-KEPT);
}

export function clearWarnings(ledger: Ledger, { from, to }: Dates): void {
  ledger.warnings = ledger.warnings.filter(({ date }) => date === undefined || date < from || date >= to);
}

function standing(ledger: Ledger, now: number): Warning[] {
  const hasSucceeded = (date = 0) => runsIn(ledger, onlyDate(date))[0]?.run?.outcome === 'success';
  return ledger.warnings.filter(({ at, date, unmet }) => now - at < SHOWN_FOR && !(unmet && hasSucceeded(date)));
}

export const currentWarnings = (ledger: Ledger, now: number): string[] =>
  standing(ledger, now).map(({ message }) => message);

/** Those that say more than that a run is late or has failed. */
export function otherWarnings(ledger: Ledger, now: number): string[] {
  const isCancelled = (date = 0) => stateOf(runsIn(ledger, onlyDate(date))[0]?.run) === 'cancelled';
  return standing(ledger, now).flatMap(({ message, date, unmet }) => (!unmet || isCancelled(date) ? message : []));
}

export const describeRetired = ({ dag }: Ledger): string =>
  `"${dag.id}" is retired, since a deploy with --prune did not find it, and starts nothing. ` +
  'To bring it back, run `tempodag deploy` on a path that has it.';
