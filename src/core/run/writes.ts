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
  else if (outcome.state === 'skipped') node.record.skippedAsUnchanged = true;
}

/** For a task that has just ended. A mark counts by itself, and only if it changes an output. */
export function noteResult(run: LiveRun, node: Node): void {
  const { spec, record, parents, children } = node;
  const onlyWaits = spec.kind === 'waitFor' || spec.kind === 'approval';
  if (record.state === 'success' && onlyWaits && record.decision?.action !== 'marked') {
    noteWrite(run, node, children.length === 0);
  }
  const skipped =
    record.state === 'skipped' && record.passedOver === 'rule'
      ? parents.filter((one) => one.record.state === 'skipped')
      : [];
  if (skipped.length > 0 && skipped.every((one) => one.record.skippedAsUnchanged)) record.skippedAsUnchanged = true;
  if (record.state === 'skipped' && record.skippedAsUnchanged) return;

  const hasResult = record.state === 'success' || record.state === 'skipped';
  if (hasResult && differs(run, `#${spec.id}`, shapeOf(node))) noteWrite(run, node);
  if (!run.cursors.has(spec.id)) return;
  // With no output, later dates would read an earlier one.
  const output = record.state === 'success' ? fingerprint(canonical(outputOf(node) as Json)) : undefined;
  if (differs(run, outputSubject(spec.id), output)) count(run, outputSubject(spec.id));
}

/** A result can change with no code running: a task is passed over, or a map has other items. */
function shapeOf({ record: { state, items, keys } }: Node): string | undefined {
  if (state === 'skipped') return state;
  return items && fingerprint(JSON.stringify(keys ?? items.length));
}

/** Also keeps the new fingerprint, for the next rerun. */
function differs({ pass }: LiveRun, name: string, print: string | undefined): boolean {
  if (pass.outputs?.[name] === print) return false;
  const outputs = (pass.outputs ??= {});
  if (print === undefined) delete outputs[name];
  else outputs[name] = print;
  return true;
}
