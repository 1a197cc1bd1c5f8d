// What a repair or a restate reopens, and what any rerun leaves behind.
import type { LeftBehind } from '../../protocol/reads.js';
import type { RerunOrder } from '../../protocol/run.js';
import { isUnbegun, withApprovals } from './approvals.js';
import type { LiveRun } from './live-run.js';
import type { Node } from './node.js';
import { acceptedBy } from './reading.js';
import type { Parts, Reopening } from './reopening.js';
import { reopenedAlone, reopenedByRerun, staleTasks } from './selection.js';
import { hasEnded } from './state.js';

/** Neither a task that is running, nor one that ran under format 1, has said whether it did. */
function mayHaveUsedKey({ pass }: LiveRun, { spec, record, jobs }: Node): boolean {
  if (spec.kind === 'waitFor' || spec.kind === 'approval') return false;
  return record.usedKey ?? (jobs > 0 || (record.rerun ?? Infinity) < pass.firstFormat2Rerun);
}

/** A service would ignore new figures under an old key, so nothing from such a task down runs again by itself. */
function stopAtKeys(run: LiveRun, { selection, reason }: RerunOrder): Reopening {
  const stale = new Set(staleTasks(run, selection.stale ?? []));
  const [affected, stopped] = [new Set<Node>(), new Set<Node>()];
  const parts: Parts = new Map();
  for (const node of run.nodes) {
    const { spec, record, parents } = node;
    const isFreshWait = spec.waitFor !== undefined && acceptedBy(spec, record).length > 0;
    const isSeed = stale.has(node) || (reason === 'restate' && !isFreshWait);
    if (!isSeed && !parents.some((parent) => affected.has(parent))) continue;
    affected.add(node);
    const isBelowStop = !spec.teardown && parents.some((parent) => stopped.has(parent));
    if (isBelowStop || mayHaveUsedKey(run, node)) stopped.add(node);
    else parts.set(node, 'all');
    const hasOwnNews = stale.has(node) || parents.every((parent) => !affected.has(parent));
    if (stopped.has(node) && hasOwnNews) record.behind = { cause: 'key', sure: true };
  }
  return withApprovals(run, reopenedAlone(run, parts), isUnbegun);
}

/** Also notes the tasks that this leaves with older results of their parents. */
export function reopenedByOrder(run: LiveRun, order: RerunOrder): Reopening {
  const reopening = order.reason ? stopAtKeys(run, order) : reopenedByRerun(run, order.selection);
  leaveBehind([...reopening.parts.keys()], reopening.parts, order.reason ? 'key' : 'only');
  return reopening;
}

/** A failure is in plain sight, and a teardown leaves no result. */
function restsOnParents({ spec, record }: Node): boolean {
  const hasBegun = record.tried ?? record.startedAt !== undefined;
  if (!hasEnded(record.state)) return !spec.teardown && hasBegun;
  return !spec.teardown && (record.state === 'success' || record.state === 'skipped');
}

export function leaveBehind(changing: Node[], reopened: Parts, cause: LeftBehind): void {
  for (const child of changing.flatMap(({ children }) => children)) {
    if (!reopened.has(child) && restsOnParents(child)) child.record.behind ??= { cause };
  }
}
