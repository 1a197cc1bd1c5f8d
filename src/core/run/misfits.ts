// What a run does about a task that the workers' code does not fit.
import type { Misfit } from '../../protocol/fit.js';
import { formatDuration } from '../../timetable/duration.js';
import { MINUTE } from '../../timetable/units.js';
import { command } from './command-line.js';
import type { LiveRun } from './live-run.js';
import type { Node } from './node.js';
import type { Refusal } from './state.js';

export const HAND_BACK = { firstMs: 1000, mostMs: 10_000 };
/** Newer workers may still be on their way. Older ones only get fewer. */
const GRACE_MS = { behind: 10 * MINUTE, ahead: 2 * MINUTE };
const MOST_PRODUCERS = 100;

const isBehind = ({ cause }: Misfit): boolean => ['older', 'unloaded', 'swapped'].includes(cause);
const graceFor = (misfit: Misfit): number => (isBehind(misfit) ? GRACE_MS.behind : GRACE_MS.ahead);

/** Counts a hand-back against the task's grace. Time in which no worker answered is left out. */
export function noteRefusal({ now }: LiveRun, { record }: Node, misfit: Misfit = { cause: 'unloaded' }): void {
  const { at = now, lasted = 0, redo = [], failed } = record.refusal ?? {};
  const producers = [...new Set([...redo, ...(misfit.cause === 'reshaped' ? misfit.producers : [])])];
  record.refusal = {
    misfit,
    at: now,
    lasted: lasted + Math.min(now - at, misfit.cause === 'missing_build' ? MINUTE : 2 * HAND_BACK.mostMs),
    redo: producers.length > 0 ? producers.slice(0, MOST_PRODUCERS) : undefined,
    failed,
  };
}

/** A worker has run the task, so the grace starts again for its other items. */
export function noteFit({ record }: Node): void {
  if (record.refusal) record.refusal = record.refusal.failed && { ...record.refusal, lasted: 0 };
}

export const isOutOfGrace = ({ misfit, lasted }: Refusal): boolean => lasted >= graceFor(misfit);

function causeOf({ pass }: LiveRun, misfit: Misfit): string {
  switch (misfit.cause) {
    case 'unloaded':
      return 'the workers have not loaded this DAG';
    case 'swapped':
      return "this DAG's files have changed under the workers, which need a restart";
    case 'missing_build':
      return `its queue has no worker of the build "${misfit.build}"`;
    case 'older':
      return `the workers have version ${misfit.version}, which is older than this run's ${pass.plan.version}`;
    case 'removed':
      return `the workers have version ${misfit.version}, in which it is removed or renamed`;
    case 'rewired':
      return `the workers have version ${misfit.version}, in which it is wired differently`;
    case 'reshaped':
      return `the output of "${misfit.producers[0]}" breaks its schema in the workers' version ${misfit.version}`;
  }
}

const issueOf = (misfit: Misfit) => (misfit.cause === 'reshaped' ? ` (${misfit.issue})` : '');
const moveOn = (run: LiveRun) => command(run, 'rerun', '--failed');

/** The error of a task that is out of grace. The command comes early, since alerts cut long messages. */
export function describeMisfit(run: LiveRun, misfit: Misfit): string {
  const fix = isBehind(misfit)
    ? `Start workers with the deployed code, then use ${moveOn(run)}`
    : `${moveOn(run)} moves the run to the latest deploy, and keeps its good results`;
  return `It cannot run: ${causeOf(run, misfit)}. ${fix}${issueOf(misfit)}.`;
}

/** What `why` says of it until then. */
export function explainRefusal(run: LiveRun, { misfit }: Refusal): string {
  const fix = isBehind(misfit)
    ? 'start a worker that has the deployed code'
    : `${moveOn(run)} moves the run to the latest deploy, and keeps its good results`;
  const end = `it fails unless a worker takes it within a grace of ${formatDuration(graceFor(misfit))}`;
  return `was handed back because ${causeOf(run, misfit)}${issueOf(misfit)}; ${end}; ${fix}`;
}
