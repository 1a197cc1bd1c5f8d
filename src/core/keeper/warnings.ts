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

export function currentWarnings(ledger: Ledger, now: number): string[] {
  return ledger.warnings.filter(({ at }) => now - at < SHOWN_FOR).map(({ message }) => message);
}

export const describeRetired = ({ dag }: Ledger): string =>
  `"${dag.id}" is retired, since a deploy with --prune did not find it, and starts nothing. ` +
  'To bring it back, run `tempodag deploy` on a path that has it.';
