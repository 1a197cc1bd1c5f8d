// A run that only waits can be repaired in place, and one of a backfill or a repair lends its place meanwhile.
import type { LiveRun } from './live-run.js';

export function reviewIdleness(run: LiveRun): void {
  const { pass } = run;
  const hasEnded = pass.outcome ?? pass.halt;
  const asking =
    run.active > 0 ? 0 : run.approvals.filter(({ record }) => record.state === 'waiting' && !record.watch).length;
  const onlyWaits = run.active === 0 && run.busy === run.watches.size + asking;
  const isIdle = !hasEnded && onlyWaits && run.busy > run.awaitingPast;
  const lends = isIdle && (pass.lends === 'all' || (pass.lends === 'waits' && asking === 0));
  const lent = lends ? 'out' : hasEnded ? undefined : pass.lent && (onlyWaits ? 'out' : 'wanted');
  // Until it has read something, there is nothing to repair.
  const idle = (isIdle && (pass.idle ?? run.nodes.some(({ record }) => record.accepted))) || undefined;
  if (idle !== pass.idle || lent !== pass.lent) run.progressed = true;
  Object.assign(pass, { idle, lent });
}
