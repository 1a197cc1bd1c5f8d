// Starts or passes over whatever an event has made ready.
import { askForApproval } from './asking.js';
import { expand, judgeLists } from './mapping.js';
import { nameDags } from './names.js';
import { openWatch } from './notices.js';
import { awaitNextRead } from './reads.js';
import { instanceAt, type LiveRun } from './live-run.js';
import { hasEnded, WHOLE } from './state.js';
import { beginAttempt, enqueue, finish, move } from './transitions.js';
import { judge, judgeBranches, sharedTally } from './verdict.js';
import type { Node } from './node.js';

/** Holds a task with `dependsOnPast` until its keeper lets it through. A teardown of a run that is ending goes on. */
function heldByPast(run: LiveRun, node: Node): boolean {
  const { spec, record } = node;
  if (!spec.dependsOnPast || record.cleared || run.pass.halt) return false;
  if (record.watch) return true;
  if (run.pass.standalone) {
    record.reason = 'the previous interval was not awaited, because this run stands alone';
    return false;
  }
  move(run, node, WHOLE, 'waiting');
  openWatch(run, node, WHOLE, { kind: 'past', dagId: run.pass.run.dagId });
  return true;
}

function heldByPrevious(run: LiveRun, node: Node): boolean {
  const { standalone, halt } = run.pass;
  if (standalone) node.record.reason ??= 'previous() gave nothing, because this run stands alone';
  if (standalone || !halt) return !standalone && awaitNextRead(run, node);
  // Only a teardown starts now, and it must neither wait nor take a missing cursor for a first one.
  if (node.record.accepted?.length === node.spec.previous?.length) return false;
  finish(run, node, WHOLE, { state: 'cancelled', reason: 'the run ended before previous() had a value' });
  return true;
}

function start(run: LiveRun, node: Node, item: number): void {
  const { kind, waitFor, each, removed } = node.spec;
  if (removed) return finish(run, node, item, { state: 'cancelled', reason: 'it is no longer deployed' });
  if (heldByPast(run, node)) return;
  if (item === WHOLE && each) return expand(run, node);
  if (kind === 'approval' && !node.spec.computesMessage) return askForApproval(run, node, node.spec.message);
  if (node.spec.previous && heldByPrevious(run, node)) return;
  if (!waitFor) return enqueue(run, node, item);
  beginAttempt(run, node, item, 'waiting');
  if (!run.pass.standalone) return void (awaitNextRead(run, node) || finish(run, node, item, { state: 'success' }));
  const reason = `${nameDags(waitFor.dag)} was not awaited, because this run stands alone`;
  finish(run, node, item, { state: 'success', reason });
}

function consider(run: LiveRun, node: Node, item: number): void {
  if (instanceAt(node, item).state !== 'pending') return;
  const judgement = item === WHOLE && node.spec.each ? judgeLists(run, node) : judge(run, node, item);
  if (judgement === 'start') start(run, node, item);
  else if (judgement !== 'wait') finish(run, node, item, judgement);
}

/** Rules only ask whether any parent has a standing, so the items are gone through a few times at most. */
function considerItems(run: LiveRun, node: Node): void {
  const present = Object.values(sharedTally(run, node)).map((count) => count > 0);
  const judgedOn = JSON.stringify([present, judgeBranches(run, node)]);
  if (node.judgedOn === judgedOn) return;
  node.judgedOn = judgedOn;
  for (let item = 0; item < node.record.items!.length; item++) consider(run, node, item);
}

export function workThroughAgenda(run: LiveRun): void {
  // An array's iterator also visits what is added on the way.
  for (const { node, item } of run.agenda) {
    if (hasEnded(node.record.state)) continue;
    if (item === WHOLE && node.record.items) considerItems(run, node);
    else consider(run, node, item);
  }
  run.agenda = [];
}
