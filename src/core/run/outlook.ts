// What another Plan would mean for an open run. Nothing here changes the run.
import type { Origin } from '../../protocol/fit.js';
import type { Plan } from '../../protocol/plan.js';
import type { Input } from '../../protocol/value.js';
import { type UnfitTask, unfitTasks } from './moving.js';
import { producersOf } from './origins.js';
import { outputOf } from './outputs.js';
import { readRecord, type RunRecord } from './record.js';
import { hasEnded } from './state.js';

export interface Outlook {
  /** The tasks still to run that the other Plan's code would hand back. */
  unfit: UnfitTask[];
  /** The outputs that the rest have yet to read. */
  unread: { task: string; producer: string; output: Input; origin: Origin | null }[];
}

export function outlookUnder(plan: Plan, record: RunRecord): Outlook {
  const run = readRecord(record);
  const open = run.nodes.filter((node) => !hasEnded(node.record.state));
  const unfit = unfitTasks(
    record.plan,
    plan,
    open.map(({ spec }) => spec),
  );
  const refused = new Set(unfit.map(({ task }) => task));
  const readers = open.filter(({ spec }) => !refused.has(spec.id));
  const readerOf = new Map(readers.flatMap((node) => producersOf(run, node).map((from) => [from, node.spec.id])));
  const unread = [...readerOf].flatMap(([from, task]) => {
    const { state, origin = null } = from.record;
    return state === 'success' ? { task, producer: from.spec.id, output: outputOf(from), origin } : [];
  });
  return { unfit, unread };
}
