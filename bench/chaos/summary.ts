import type { Outcome } from './chaos.js';
import { nameOf } from './evidence.js';
import { outlastsHeartbeat } from './faults.js';

const SHOWN_VIOLATIONS = 20;

export function summarize(seed: number, { faults, evidence, violations }: Outcome): string {
  const { executions, histories, ledger, expected } = evidence;
  const attempts = new Set(executions.map((execution) => `${nameOf(execution)}/${execution.attempt}`));
  const kinds = [...new Set(faults.map(({ action, target }) => `${action} ${target}`))].sort();
  const activities = histories.flatMap((history) => history.activities);
  const failed = histories.filter(({ status }) => status === 'FAILED');
  const rows = [
    ['seed', seed],
    ['runs', `${ledger.length} (${expected.runIds.length} requested, the rest started by an asset)`],
    ['faults', faults.length],
    ...kinds.map((kind) => {
      const own = faults.filter(({ action, target }) => `${action} ${target}` === kind);
      const long = own.filter(outlastsHeartbeat).length;
      return [`  ${kind}`, `${own.length}${long > 0 ? ` (${long} past the heartbeat timeout)` : ''}`];
    }),
    ['attempts', attempts.size],
    ['repeated attempts', executions.length - attempts.size],
    ['lost processes', activities.filter(({ lost }) => lost).length],
    ['rejoined', activities.filter(({ rejoined }) => rejoined).length],
    ['tasks in lines', activities.filter(({ inLine }) => inLine).length],
    ['  of those, lost', activities.filter(({ inLine, lost }) => inLine && lost).length],
    ['failed and rerun', failed.length],
    ['violations', violations.length],
  ];
  return [
    ...rows.map(([name, value]) => `${String(name).padEnd(20)}${value}`),
    ...violations.slice(0, SHOWN_VIOLATIONS).map(({ kind, message }) => `${kind}: ${message}`),
  ].join('\n');
}
