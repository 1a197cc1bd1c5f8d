// Moves a simulated system on, with users' tasks in place of workers and their mocks in place of approvers.
import type { Dag } from '../define/spec/dag.js';
import { readRecord, type Settlement, sharedInputs } from '../core/run/index.js';
import type { Decision } from '../protocol/report.js';
import type { WorkRequest } from '../protocol/work.js';
import { DAY } from '../timetable/units.js';
import { Performer } from './performer.js';
import type { SimulateSystemOptions } from './system-options.js';
import type { SystemEvent } from './system/events.js';
import { findRun } from './system/run.js';
import { System } from './system/system.js';

/** Longer than any pause that keepers make before they tell each other of a change. */
const QUIET_MS = { least: 2000, eachDag: 100 };

export class SystemDriver {
  readonly system: System;
  private readonly performers: Map<string, Performer>;
  /** User code that has begun. The clock stands still until it is done. */
  private readonly pending: Promise<unknown>[] = [];
  private readonly asking = new Map<string, Set<string>>();
  private readonly open = new Set<string>();
  private lastEventAt = 0;
  private runStartedAt = 0;

  constructor(dags: readonly Dag[], { mocks = {}, secrets, onAlert, onLog }: SimulateSystemOptions, now: number) {
    const clock = () => ({ now: this.system.now, elapsed: this.system.now - this.runStartedAt });
    this.performers = new Map(
      dags.map((dag) => {
        const own = Object.hasOwn(mocks, dag.id) ? mocks[dag.id] : undefined;
        return [
          dag.id,
          new Performer(dag, { mocks: own, secrets, onAlert, onLog: onLog?.bind(undefined, dag.id) }, clock),
        ];
      }),
    );
    const answer = (): never => {
      throw new Error('A mock stands for every call to another application.');
    };
    const conditions = {
      delay: () => 1,
      happens: () => false,
      perform: (request: WorkRequest) => this.perform(request),
      answer,
    };
    this.system = new System(now, conditions, (event) => this.note(event));
  }

  isMocked(dagId: string, taskId: string): boolean {
    return this.performers.get(dagId)!.isMocked(taskId);
  }

  decision(action: Decision['action'], by = 'simulation'): Decision {
    return { action, by, at: new Date(this.system.now).toISOString() };
  }

  async runUntil(time: number): Promise<void> {
    let isOver = false;
    this.system.clock.after(time - this.system.now, () => (isOver = true));
    while (!isOver) {
      this.system.clock.step();
      while (this.pending.length > 0) await this.pending.shift();
    }
  }

  /** Until nothing happens and no retry is due. A schedule of seconds never rests, so that is given up after a day. */
  async settle(): Promise<void> {
    const quiet = QUIET_MS.least + QUIET_MS.eachDag * this.performers.size;
    const giveUpAt = this.system.now + DAY;
    do await this.runUntil(this.system.now + quiet);
    while (this.system.now < giveUpAt && (this.system.now - this.lastEventAt < quiet || this.awaitsRetry()));
  }

  private awaitsRetry(): boolean {
    return [...this.open].some((id) =>
      readRecord(findRun(this.system, id)!.readRecord()).nodes.some(
        ({ record, itemCounts }) => record.state === 'up_for_retry' || itemCounts.up_for_retry,
      ),
    );
  }

  private perform(request: WorkRequest) {
    const dagId =
      request.type === 'attempt'
        ? request.run.dagId
        : request.type === 'callback'
          ? request.alert.dagId
          : request.dagId;
    const settlement: Settlement = {};
    const performing = this.performers.get(dagId)!.perform(request, new AbortController().signal);
    this.pending.push(performing.then((result) => Object.assign(settlement, result)));
    return { settlement, duration: 1 };
  }

  private note(event: SystemEvent): void {
    this.lastEventAt = this.system.now;
    if (event.type === 'work_began')
      this.runStartedAt = findRun(this.system, event.runId)?.passStartedAt ?? this.system.now;
    if (event.type === 'pass_started') this.open.add(event.runId);
    if (event.type === 'pass_closed') {
      this.open.delete(event.runId);
      this.asking.delete(event.runId);
    }
    // A run tells its keeper of each approval that it begins to wait for.
    const isAsking =
      event.type === 'signalled' &&
      event.signal.name === 'progress' &&
      (event.signal.payload as { approvals?: unknown }).approvals;
    for (const id of isAsking ? this.open : [])
      if (id.startsWith(`${event.type === 'signalled' && event.id.split('/')[0]}/`)) this.askMocks(id);
  }

  private askMocks(id: string): void {
    const workflow = findRun(this.system, id)!;
    const run = readRecord(workflow.readRecord());
    const performer = this.performers.get(run.pass.run.dagId)!;
    const asked = this.asking.get(id) ?? new Set();
    this.asking.set(id, asked);
    for (const node of run.approvals) {
      const { spec, record } = node;
      const asking = `${spec.id} ${record.past?.length}`;
      if (record.state !== 'waiting' || record.watch || !performer.isMocked(spec.id) || asked.has(asking)) continue;
      asked.add(asking);
      const parents = Object.fromEntries(node.parents.map((parent) => [parent.spec.id, parent.record.state]));
      const question = {
        run: run.pass.run,
        params: run.pass.params,
        taskId: spec.id,
        parents,
        inputs: sharedInputs(run, node),
      };
      this.pending.push(
        performer
          .ask(question)
          .then((yes) => workflow.approve(spec.id, this.decision(yes ? 'approved' : 'rejected', 'mock'))),
      );
    }
  }
}
