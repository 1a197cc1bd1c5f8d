// What has happened in a world, kept from its events alone. Invariants judge by this, and not by the cores' state.
import type { Answer, Request } from '../../../src/protocol/requests.js';
import type { Plan, PlanTask } from '../../../src/protocol/plan.js';
import type { RunOutcome } from '../../../src/protocol/report.js';
import type { OrdersMessage, RunOrder, RunStart } from '../../../src/protocol/run.js';
import type { SystemEvent } from '../../../src/testing/system/events.js';

export interface PastRun {
  id: string;
  dagId: string;
  date: number;
  interval: { start: number; end: number };
  passes: PastPass[];
  /** The `seq` of each order to repair it. */
  repairs: Set<number>;
  /** Each time that a task ended, in any pass. */
  endings: { taskId: string; state: string; order: number }[];
}

export interface PastPass {
  run: PastRun;
  start: RunStart;
  /** It goes on from the results of the pass before. */
  keeps: boolean;
  /** An `order` is a position among all events. */
  order: number;
  outcome?: RunOutcome;
  terminated?: boolean;
}

export interface PastRequest {
  dagId: string;
  request: Request;
  order: number;
  answer?: Answer;
  /** It went through the Schedule, so the keeper may read it after requests that were made later. */
  isIndirect?: true;
  /** With no worker, a client takes a mark to the runs itself, so it can count before it is answered. */
  isAhead?: boolean;
}

export class History {
  order = 0;
  readonly runs = new Map<string, PastRun>();
  /** By chain. */
  readonly passes = new Map<string, PastPass>();
  readonly open = new Set<PastPass>();
  readonly requests = new Map<string, PastRequest>();
  private readonly plans = new Map<string, Plan[]>();

  add(event: SystemEvent): void {
    const order = ++this.order;
    switch (event.type) {
      case 'deployed':
        return void this.plans.set(event.plan.id, [...this.plansOf(event.plan.id), event.plan]);
      case 'requested':
        return void this.requests.set(event.id, {
          dagId: event.dagId,
          request: event.request,
          order,
          isAhead: event.unattended && isMark(event.request),
        });
      case 'answered':
        if (this.requests.has(event.id)) this.requests.get(event.id).answer ??= event.answer;
        return;
      case 'pass_started': {
        const { runId: id, chain, start } = event;
        const { dagId, logicalDate: date, interval } = start.run;
        const run = this.runs.get(id) ?? { id, dagId, date, interval, passes: [], repairs: new Set(), endings: [] };
        noteRepairs(run, start.orders);
        const pass = { run, start, order, keeps: event.keeps };
        run.passes.push(pass);
        this.runs.set(id, run);
        this.passes.set(chain, pass);
        return void this.open.add(pass);
      }
      case 'signalled':
        return noteRepairs(this.runs.get(event.id), (event.signal.payload as OrdersMessage)?.orders);
      case 'observed': {
        const { observation: seen } = event;
        const pass = this.passes.get(event.chain);
        if (seen.type === 'run_ended') pass.outcome = seen.state;
        if (seen.type === 'task_ended') pass.run.endings.push({ taskId: seen.taskId, state: seen.state, order });
        return;
      }
      case 'pass_closed': {
        const pass = this.passes.get(event.chain);
        pass.terminated = event.terminated;
        return void this.open.delete(pass);
      }
    }
  }

  /** A backfill from Temporal's CLI, which nobody answers. */
  addIndirect(dagId: string, dates: { from: number; to: number }, reprocess: 'failed' | 'all'): void {
    const request = {
      type: 'backfill',
      backfillId: `temporal-${this.requests.size}`,
      dates,
      reprocess,
      reverse: false,
    } as const;
    this.requests.set(request.backfillId, { dagId, request, order: this.order, answer: {}, isIndirect: true });
  }

  /** Every version that has been deployed. */
  plansOf(dagId: string): Plan[] {
    return this.plans.get(dagId) ?? [];
  }

  /** Whether every version of the DAG has this task, and it passes the test in each. */
  always(dagId: string, taskId: string, test: (task: PlanTask, plan: Plan) => unknown = () => true): boolean {
    return this.plansOf(dagId).every((plan) => plan.tasks.some((task) => task.id === taskId && test(task, plan)));
  }

  runsOf(dagId: string): PastRun[] {
    return [...this.runs.values()].filter((run) => run.dagId === dagId);
  }

  /** The requests that a keeper has taken, and that name this date. */
  about({ dagId, date }: { dagId: string; date: number }, test: (request) => unknown): PastRequest[] {
    const found = [];
    for (const past of this.requests.values()) {
      if (past.dagId === dagId && isTaken(past) && test(past.request) && this.names(past, date)) found.push(past);
    }
    return found;
  }

  private names({ request, answer }: PastRequest, date: number): boolean {
    if (request.type === 'trigger') return answer.date === date;
    if (request.type === 'cancel') return request.date === date;
    if (request.type === 'cancel_backfill') {
      const isIt = ({ request: other }) => other.type === 'backfill' && other.backfillId === request.backfillId;
      const all = [...this.requests.values()];
      return all.some((past) => (isIt(past) || past.isIndirect) && this.names(past, date));
    }
    return 'dates' in request && [request.dates].flat().some(({ from, to }) => date >= from && date < to);
  }
}

export const isTaken = ({ answer, isAhead }: PastRequest) => (answer ? answer.refused === undefined : isAhead);

export const asksToRun = ({ type }) => type === 'trigger' || type === 'backfill' || type === 'rerun';
export const isMark = ({ type }) => type === 'mark';
export const marksRun = ({ type, tasks }) => type === 'mark' && tasks.length === 0;
export const stopsRun = (request) =>
  request.type === 'cancel' || request.type === 'cancel_backfill' || marksRun(request);

function noteRepairs(run: PastRun | undefined, orders: RunOrder[] = []): void {
  for (const order of orders) if (order.type === 'rerun' && order.reason) run?.repairs.add(order.seq);
}
