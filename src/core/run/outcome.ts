// How a run ends.
import type { RunOutcome } from '../../protocol/report.js';
import { warningsOf } from './findings.js';
import { haltCause } from './halt.js';
import { listNames } from './names.js';
import { aboutFailure, call, noteRun } from './notices.js';
import type { LiveRun } from './live-run.js';
import { isFailureAllowed } from './report.js';
import { reallyFailed } from './state.js';
import type { Node } from './node.js';

export const sentence = (text: string): string => `${text[0]!.toUpperCase()}${text.slice(1)}.`;

/** The tasks that fail the run, earliest first. */
export const failedTasks = (run: LiveRun): Node[] =>
  run.nodes
    .filter((node) => node.record.state === 'failed' && !isFailureAllowed(node))
    .sort((a, b) => a.record.endedAt! - b.record.endedAt!);

/** A partial rerun can leave a task that never ran with nothing broken above it. That is no success. */
function isLeftOver({ record, tally }: Node): boolean {
  if (record.state === 'cancelled') return true;
  return record.state === 'upstream_failed' && tally.failed + tally.upstream_failed === 0;
}

function outcomeOf(run: LiveRun): { outcome: RunOutcome; error?: string } {
  const { halt, marked, alerted: before, newFailure } = run.pass;
  if (halt === 'cancelled') return { outcome: 'cancelled' };
  if (halt) return { outcome: 'failed', error: sentence(haltCause(run.pass)) };
  if (marked) return { outcome: marked.as };
  const unfinished = run.nodes.some(({ record, itemCounts }) => record.state === 'cancelled' || itemCounts.cancelled);
  if (before === 'cancelled' && unfinished && !newFailure) return { outcome: 'cancelled' };
  if (failedTasks(run).length > 0) return { outcome: 'failed' };
  const left = run.nodes.filter(isLeftOver).map(({ spec }) => spec.id);
  if (left.length === 0) return { outcome: 'success' };
  return { outcome: 'failed', error: `Some tasks have not run: ${listNames(left)}. Rerun them with --failed.` };
}

/** Why a run failed, in a line. */
export function describeFailure(run: LiveRun): string {
  const [first, ...others] = failedTasks(run).map(({ spec, record }) => ({ id: spec.id, error: record.error }));
  if (run.pass.error !== undefined || !first) return run.pass.error ?? 'It was marked as failed.';
  const ids = others.map(({ id }) => id);
  const also = ids.length > 0 ? ` (also failed: ${listNames(ids, 3)})` : '';
  return `Task "${first.id}" failed: ${firstLine(first.error?.message)}${also}`;
}

export const firstLine = (message = ''): string => message.trim().split('\n', 1)[0]!.slice(0, 300);

/** The person who cancelled or marked a run or a task needs no alert. What a mark lets run is news like any other. */
function isNews(run: LiveRun): boolean {
  const { outcome, marked, halt, alerted: before, newFailure, attempted } = run.pass;
  if (outcome === 'cancelled' || marked) return false;
  if (outcome === 'success') return before === undefined || (before !== 'success' && attempted === true);
  if (halt ?? newFailure) return true;
  const failed = failedTasks(run).map(({ record }) => record.items?.some(reallyFailed) ?? reallyFailed(record));
  return before === undefined && (failed.length === 0 || failed.includes(true));
}

/** Ends the run if nothing is left of it but callbacks. */
export function concludeIfDone(run: LiveRun): void {
  const { pass } = run;
  if (pass.outcome || run.openTasks > 0 || run.active > 0) return;
  const { outcome } = Object.assign(pass, outcomeOf(run), { endedAt: run.now });
  run.progressed = true;
  noteRun(run, outcome === 'failed' ? describeFailure(run) : undefined);
  if (pass.warned && pass.plan.callbacks.includes('onWarning') && warningsOf(pass.tasks))
    call(run, { name: 'onWarning' });
  if (!isNews(run)) return;
  const name = outcome === 'success' ? 'onSuccess' : 'onFailure';
  const [first] = failedTasks(run);
  if (pass.plan.callbacks.includes(name)) call(run, { name }, first && aboutFailure(first));
}
