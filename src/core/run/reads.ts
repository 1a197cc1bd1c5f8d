// Takes a task through its reads, one at a time: the DAGs of a `waitFor`, or the outputs of its `previous()` inputs.
import { keyOfRead, readsOf } from '../../protocol/reads.js';
import type { Release } from '../../protocol/run.js';
import type { Input } from '../../protocol/value.js';
import { formatDate } from '../../timetable/date.js';
import type { PreviousRead } from './driver.js';
import type { LiveRun } from './live-run.js';
import type { Node } from './node.js';
import { openWatch, unwatch } from './notices.js';
import { type Accepted, WHOLE } from './state.js';
import { failure, finish, move, reconsider } from './transitions.js';

function nextRead({ spec, record }: Node) {
  const accepted = new Set(record.accepted?.map(({ read }) => read));
  return readsOf(spec).find((read) => !accepted.has(keyOfRead(read)));
}

/** Opens the watch for the task's next read. False if it has made them all. */
export function awaitNextRead(run: LiveRun, node: Node): boolean {
  const read = nextRead(node);
  if (!read) return false;
  move(run, node, WHOLE, 'waiting');
  const { dag, task } = read;
  if (dag === undefined) openWatch(run, node, WHOLE, { kind: 'previous', dagId: run.pass.run.dagId, task });
  else openWatch(run, node, WHOLE, { kind: 'cover', dagId: dag });
  return true;
}

/** A rerun may have brought a Plan with other reads since the watch was opened. Its release then counts for none. */
function accept(run: LiveRun, node: Node, found: Omit<Accepted, 'read'>): void {
  const { record, spec } = node;
  const { kind, dagId, task } = record.watch!;
  const read = readsOf(spec).find((one) => (kind === 'cover' ? one.dag === dagId : !one.dag && one.task === task));
  unwatch(run, record, true);
  if (read) record.accepted = [...(record.accepted ?? []), { read: keyOfRead(read), ...found }];
  if (!spec.waitFor) reconsider(run, node, WHOLE);
  else if (!awaitNextRead(run, node)) finish(run, node, WHOLE, { state: 'success' });
}

/** The watch of a `previous()` stays until the output is in, so it is asked again if the run is interrupted. */
export function releaseRead(run: LiveRun, node: Node, { token, stamp = 0, found }: Release): void {
  const { kind, task } = node.record.watch!;
  if (kind === 'cover' || !found) accept(run, node, { stamp });
  else run.commands.push({ type: 'read_previous', token, stamp, found, task: task! });
}

export function takePrevious(run: LiveRun, { token, stamp, found, output }: PreviousRead): void {
  const { node } = run.watches.get(token) ?? {};
  if (!node) return;
  const { dagId, task, before } = node.record.watch!;
  if (typeof output === 'object') return accept(run, node, { stamp, value: output });
  if (output === 'absent') return accept(run, node, { stamp });
  unwatch(run, node.record, true);
  if (output !== 'gone') {
    return openWatch(run, node, WHOLE, {
      kind: 'previous',
      dagId,
      task,
      before: output === 'open' ? before : found.logicalDate,
    });
  }
  const date = formatDate(found.logicalDate, run.pass.plan, run.pass.plan.schedule);
  const message =
    `previous() needs the output of "${task}" at ${date}, and neither Temporal nor the store still has that run. ` +
    `Run that date again, or mark "${node.spec.id}" here with --output.`;
  finish(run, node, WHOLE, failure('PreviousError', message));
}

/** The task's `previous()` inputs, by name. */
export function previousInputs({ spec, record }: Node): [string, Input][] {
  const valueOf = (task: string) => record.accepted?.find(({ read }) => read === keyOfRead({ task }))?.value;
  return spec.previous?.map(({ name, task }) => [name, valueOf(task) ?? {}]) ?? [];
}
