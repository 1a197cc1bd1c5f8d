import * as engine from '../core/run/index.js';
import { TempodagError } from '../base/errors.js';
import { LIMITS } from '../base/limits.js';
import type { CallbackFailure, RunReport } from '../protocol/report.js';
import type { RunStart } from '../protocol/run.js';
import type { Dag } from '../define/spec/dag.js';
import { LONGEST_TIMER } from '../timetable/units.js';
import type { SimulateOptions } from './options.js';
import { Performer } from './performer.js';
import type { Command, LiveRun, Node, RunEvent } from '../core/run/index.js';

const MOST_AT_ONCE = 100;

/** Drives the engine as the workflow does, and plays the keepers and the people that a run waits for. */
export class Simulation {
  private readonly run: LiveRun;
  private readonly performer: Performer;
  private readonly events: RunEvent[] = [];
  private readonly aborts = new Map<number, AbortController>();
  private readonly checks = new Map<string, number>();
  /** The mapped tasks whose items have been held against the mocks. */
  private readonly listed = new Set<string>();
  private readonly unasked: Set<Node>;
  private readonly callbackFailures: CallbackFailure[] = [];
  private busy = 0;
  private failure?: { error: unknown };
  private resume = () => {};

  constructor(
    dag: Dag,
    start: RunStart,
    private now: number,
    private readonly options: SimulateOptions,
  ) {
    this.performer = new Performer(dag, options, () => ({ now: this.now, elapsed: this.now - now }));
    this.run = engine.startRun(start, undefined, now);
    this.unasked = new Set(this.run.nodes.filter(({ spec }) => spec.kind === 'approval'));
  }

  async drive(): Promise<RunReport> {
    const { run } = this;
    try {
      for (;;) {
        for (const event of this.events.splice(0)) engine.apply(run, event, this.now);
        this.dispatch();
        for (const command of engine.takeCommands(run)) this.carryOut(command);
        this.askForApprovals();
        if (this.events.length > 0) continue;
        if (this.busy === 0 && engine.isOver(run)) return this.report();
        await this.next();
        if (this.failure) throw this.failure.error;
      }
    } finally {
      for (const controller of this.aborts.values()) controller.abort();
    }
  }

  private report(): RunReport {
    const report = engine.reportOf(this.run);
    const callbackFailures = [...this.callbackFailures, ...(report.callbackFailures ?? [])];
    return callbackFailures.length > 0 ? { ...report, callbackFailures } : report;
  }

  /** The clock jumps only while nothing runs. Otherwise a wait is real, so that a run's timeout still ends a task. */
  private async next(): Promise<void> {
    const wakeAt = engine.nextWake(this.run);
    const wake = () => {
      this.now = Math.max(this.now, wakeAt!);
      this.events.push({ type: 'woke' });
      this.resume();
    };
    if (this.busy === 0) {
      if (wakeAt === undefined) throw endless(this.run.nodes.find(({ record }) => record.state === 'waiting')?.spec.id);
      return wake();
    }
    const timer = wakeAt === undefined ? undefined : setTimeout(wake, Math.min(wakeAt - this.now, LONGEST_TIMER));
    await new Promise<void>((resolve) => (this.resume = resolve));
    clearTimeout(timer);
  }

  private track(pending: Promise<RunEvent | undefined>): void {
    this.busy++;
    const settle = (record: () => unknown) => {
      record();
      this.busy--;
      this.resume();
    };
    pending.then(
      (event) => settle(() => event && this.events.push(event)),
      (error: unknown) => settle(() => (this.failure = { error })),
    );
  }

  private dispatch(): void {
    while (this.busy < MOST_AT_ONCE) {
      const work = engine.nextWork(this.run, this.now);
      if (!work) return;
      const { id, request } = work;
      if (request.type === 'attempt') this.countCheck(request.taskId, work.summary);
      if (request.type === 'attempt') this.checkItems(request.taskId);
      const controller = new AbortController();
      this.aborts.set(id, controller);
      const settled = this.performer.perform(request, controller.signal).finally(() => this.aborts.delete(id));
      this.track(settled.then((settlement) => ({ type: 'settled', id, ...settlement })));
    }
  }

  private checkItems(taskId: string): void {
    const { items, keys } = this.run.byId.get(taskId)!.record;
    if (!items || this.listed.has(taskId)) return;
    this.listed.add(taskId);
    this.performer.checkItems(taskId, () => keys ?? items.map((_, index) => String(index)));
  }

  private countCheck(taskId: string, item = ''): void {
    const { spec, policy } = this.run.byId.get(taskId)!;
    if (spec.kind !== 'sensor' || (policy.timeout ?? this.run.pass.plan.timeout) !== undefined) return;
    const count = (this.checks.get(taskId + item) ?? 0) + 1;
    if (count > LIMITS.simulatedChecks) throw endless(taskId);
    this.checks.set(taskId + item, count);
  }

  private carryOut(command: Command): void {
    if (command.type === 'abort') this.aborts.get(command.id)?.abort();
    if (command.type === 'redeliver') {
      const { callback, alert } = command.request;
      const { attempts, error } = command.tried;
      const task = 'taskId' in callback && { task: alert.task };
      this.callbackFailures.push({ callback: callback.name, ...task, attempts, error, retrying: true });
    }
    if (command.type !== 'watch') return;
    const { token, awaits } = command.watch;
    if (awaits.kind === 'previous') {
      const output = { json: new Map(Object.entries(this.options.previous ?? {})).get(awaits.task) };
      const found = { logicalDate: awaits.before, runId: '', rerun: 0 };
      return void this.events.push({ type: 'previous_read', token, stamp: 0, found, task: awaits.task, output });
    }
    const released = { type: 'released', releases: [{ token: command.watch.token }] } satisfies RunEvent;
    const node = this.run.watches.get(command.watch.token)?.node;
    if (!node || command.watch.awaits.kind === 'past' || !this.performer.isMocked(node.spec.id))
      this.events.push(released);
    else this.track(this.ask(node).then((yes) => (yes ? released : undefined)));
  }

  private askForApprovals(): void {
    for (const node of this.unasked) {
      if (node.record.state !== 'waiting' || node.record.watch) continue;
      this.unasked.delete(node);
      if (!this.performer.isMocked(node.spec.id)) continue;
      const decide = (yes: boolean): RunEvent => ({
        type: 'decided',
        task: node.spec.id,
        decision: { action: yes ? 'approved' : 'rejected', by: 'mock', at: new Date(this.now).toISOString() },
      });
      this.track(this.ask(node).then(decide));
    }
  }

  private ask(node: Node): Promise<boolean> {
    const { spec } = node;
    const { run, params } = this.run.pass;
    const parents = (spec.parents ?? []).map((parent) => this.run.nodes[parent]!);
    const states = Object.fromEntries(parents.map(({ spec, record }) => [spec.id, record.state]));
    return this.performer.ask({
      run,
      params,
      taskId: spec.id,
      parents: states,
      inputs: engine.sharedInputs(this.run, node),
    });
  }
}

function endless(taskId = '?'): TempodagError {
  const fix = `Give it a timeout, or mock it, as in mocks: { ${JSON.stringify(taskId)}: true }.`;
  return new TempodagError('bad_input', `The simulation cannot end, as task "${taskId}" waits for ever. ${fix}`);
}
