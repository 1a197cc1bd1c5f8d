// Counts what a pass changes, so that its keeper can tell the runs that read it.
import { canonical, type Json } from '../../base/json.js';
import { outputSubject, type Subject, subjectOf, WHOLE_RUN } from '../../protocol/reads.js';
import { fingerprint } from '../../protocol/wiring.js';
import type { InstanceOutcome } from '../../protocol/work.js';
import type { LiveRun } from './live-run.js';
import type { Node } from './node.js';
import { outputOf } from './outputs.js';

function count({ pass }: LiveRun, subject: Subject): void {
  pass.writes = { ...pass.writes, [subject]: (pass.writes?.[subject] ?? 0) + 1 };
}

function countForTask(run: LiveRun, { spec }: Node): void {
  if (run.tracked.has(spec.id)) count(run, subjectOf(spec.id));
}

/** Without `ofRun`, it only passes on what was above it, so the run as a whole has changed only if its children do. */
export function noteWrite(run: LiveRun, node: Node, ofRun = true): void {
  if (node.hasWritten) return;
  node.hasWritten = true;
  countForTask(run, node);
  if (ofRun) count(run, WHOLE_RUN);
  for (const { record } of node.children) record.behind &&= { ...record.behind, sure: true };
}

/** For code that has run. With no `outcome` it was stopped, and may have written anything. */
export function noteAttempt(run: LiveRun, node: Node, outcome: InstanceOutcome | undefined): void {
  if (outcome?.findings?.usedKey) node.record.usedKey = true;
  if (node.spec.kind === 'approval' || outcome?.state === 'not_yet') return;
  const isUnchanged = outcome?.findings?.unchanged && (outcome.state === 'success' || outcome.state === 'skipped');
  if (!isUnchanged) noteWrite(run, node);
}

/** For a task that has just ended. A mark counts by itself, and only if it changes an output. */
export function noteResult(run: LiveRun, node: Node): void {
  const { spec, record, children } = node;
  const onlyWaits = spec.kind === 'waitFor' || spec.kind === 'approval';
  if (record.state === 'skipped' || record.items?.length === 0) countForTask(run, node);
  else if (record.state === 'success' && onlyWaits && record.decision?.action !== 'marked') {
    noteWrite(run, node, children.length === 0);
  }
  if (run.cursors.has(spec.id)) compareOutput(run, node);
}

/** After a failure, later dates read an earlier one. So the next success is a change, whatever it gives. */
function compareOutput(run: LiveRun, node: Node): void {
  const subject = outputSubject(node.spec.id);
  const { [subject]: before, ...others } = run.pass.outputs ?? {};
  const print = node.record.state === 'success' ? fingerprint(canonical(outputOf(node) as Json)) : undefined;
  run.pass.outputs = print === undefined ? others : { ...others, [subject]: print };
  if (print !== before && (print !== undefined || node.record.state === 'skipped')) count(run, subject);
}
