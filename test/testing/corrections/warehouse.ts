// The data that a world's tasks write: each row is a digest of all that its task could read when it ran.
import type { Plan } from '../../../src/protocol/plan.js';
import { waitsOf } from '../../../src/protocol/reads.js';
import { fingerprint } from '../../../src/protocol/wiring.js';
import { listIntervals } from '../../../src/timetable/list.js';
import { START } from './systems.js';

export interface Dated {
  dagId: string;
  start: number;
  end: number;
}

type Rows = (date: Dated, task: string) => number | undefined;

const WRITERS = ['load', 'sum'];
export const nameOf = ({ dagId, start }: Dated, task = '') =>
  `${dagId}/${new Date(start).toISOString()} ${task}`.trim();

export class Warehouse {
  private readonly rows = new Map<string, number>();
  /** How often the vendor has corrected each date of a DAG that waits for none. */
  readonly vendor = new Map<string, number>();
  private readonly rebuilt = new Map<string, number>();
  private readonly dates = new Map<string, Dated[]>();

  constructor(readonly plans: Plan[]) {
    for (const plan of plans) {
      const intervals = listIntervals(plan, { from: new Date(START), count: 100 });
      this.dates.set(
        plan.id,
        intervals.map(({ start, end }) => ({ dagId: plan.id, start: Date.parse(start), end: Date.parse(end) })),
      );
    }
  }

  planOf = (dagId: string) => this.plans.find(({ id }) => id === dagId);
  datesOf = (dagId: string) => this.dates.get(dagId);
  read: Rows = (date, task) => this.rows.get(nameOf(date, task));

  /** The dates of another DAG that a run needs, by the manual. */
  awaited({ start, end }: Dated, { dag, lookback = 0 }: { dag: string; lookback?: number }): Dated[] {
    const all = this.datesOf(dag);
    const timeOf = (date: Dated, position: number) => ({
      start: date.start,
      end: all[position + 1]?.start ?? (date.end > date.start ? date.end : date.start + 3 * 3_600_000),
    });
    const latest = all.findLast((date) => date.end <= start);
    const isOver = start > timeOf(all.at(-1), all.length - 1).end;
    return all.filter((date, position) => {
      const time = timeOf(date, position);
      if (end > start) return time.start < end && time.end > start - lookback;
      return !isOver && date.end <= start && (date === latest || time.end > start - lookback);
    });
  }

  /** The rows of other DAGs that a task reads. */
  inputsOf(date: Dated, task: string): [Dated, string][] {
    const { tasks } = this.planOf(date.dagId);
    const parents = tasks.find(({ id }) => id === task).parents ?? [];
    return parents
      .flatMap((parent) => waitsOf(tasks[parent]))
      .flatMap((wait) =>
        this.awaited(date, wait).flatMap((other) =>
          (wait.task ? [wait.task] : WRITERS).map((name): [Dated, string] => [other, name]),
        ),
      );
  }

  private compute(date: Dated, task: string, rows: Rows, last: unknown): number {
    const own = task === 'sum' ? rows(date, 'load') : this.vendor.get(nameOf(date));
    const inputs = this.inputsOf(date, task).map(([other, name]) => rows(other, name));
    return parseInt(fingerprint(JSON.stringify([nameOf(date, task), own, inputs, last ?? null])).slice(0, 8), 36);
  }

  /** Gives the row, and whether it was there already. */
  write(date: Dated, task: string, last: unknown): { row: number; isSame: boolean } {
    const row = this.compute(date, task, this.read, last);
    const isSame = row === this.read(date, task);
    this.rows.set(nameOf(date, task), row);
    return { row, isSame };
  }

  /** What a rebuild from nothing gives, on what the first tasks have loaded. Call it only once all is at rest. */
  rebuild: Rows = (date, task) => {
    const { tasks } = this.planOf(date.dagId);
    const spec = tasks.find(({ id }) => id === task);
    if (!spec.parents) return this.read(date, task);
    if (!this.rebuilt.has(nameOf(date, task))) {
      const before = spec.previous && this.datesOf(date.dagId).findLast(({ start }) => start < date.start);
      // A cursor is stale only once the output before it has changed.
      const last = before && this.read(before, task);
      this.rebuilt.set(nameOf(date, task), this.compute(date, task, this.rebuild, last));
    }
    return this.rebuilt.get(nameOf(date, task));
  };
}
