import { type Message, parseMessage, type Receiver } from '../../protocol/messages.js';
import type { Signal } from '../../protocol/service.js';
import { type Execution, type Server, throughJson } from './server.js';

/** One execution of a workflow. Temporal keeps what comes for it, and a worker handles all of that in one task. */
export abstract class Workflow implements Execution {
  status: 'open' | 'closed' | 'terminated' = 'open';
  readonly startedAt: number;
  closedAt?: number;
  /** Signals that Temporal has accepted, and no workflow task has read. */
  readonly unread: Signal[];
  /** Messages and activities that it waits for. */
  pendingCalls = 0;
  protected historyIsLong = false;
  private readonly results: (() => void)[] = [];
  private readonly timers = new Set<number>();
  hasTask = false;

  constructor(
    readonly server: Server,
    readonly id: string,
    backlog: Signal[] = [],
  ) {
    this.startedAt = server.now;
    this.unread = [...backlog];
    server.workflows.set(id, this);
    this.wake();
  }

  protected abstract read(signal: Signal): void;

  /** Issues the commands of one workflow task. */
  protected abstract decide(): void;

  get isOpen(): boolean {
    return this.status === 'open';
  }

  accept(signal: Signal): void {
    this.server.emit({ type: 'signalled', id: this.id, signal });
    this.unread.push(signal);
    this.wake();
  }

  /** Has the next workflow task take in a result, if there ever is one. */
  resume(take: () => void): void {
    this.results.push(take);
    this.wake();
  }

  /** Counts a call, and gives the function that ends it. */
  track<Result>(take: (result: Result) => void): (result: Result) => void {
    this.pendingCalls++;
    return (result) =>
      this.resume(() => {
        this.pendingCalls--;
        take(result);
      });
  }

  terminate(): void {
    this.server.emit({ type: 'terminated', id: this.id });
    this.close('terminated');
  }

  protected readOrWarn<To extends Receiver>(to: To, signal: Signal): Message<To> | undefined {
    const message = parseMessage(to, signal);
    if (!('fault' in message)) return message;
    this.server.emit({ type: 'signal_unreadable', id: this.id, signal });
    return undefined;
  }

  protected close(status: 'closed' | 'terminated'): void {
    this.status = status;
    this.closedAt = this.server.now;
  }

  protected continueAsNew<Argument>(argument: Argument, start: (argument: Argument) => void): void {
    this.server.emit({ type: 'continued', id: this.id });
    this.close('closed');
    start(throughJson(argument));
  }

  protected wakeBy(at = Infinity): void {
    if (at === Infinity) return;
    for (const set of this.timers) if (set <= at) return;
    this.timers.add(at);
    this.server.clock.after(at - this.server.now, () => this.resume(() => this.timers.delete(at)));
  }

  private wake(): void {
    if (this.hasTask || !this.isOpen) return;
    this.hasTask = true;
    this.server.workers.offer('workflow_task', () => {
      this.hasTask = false;
      if (!this.isOpen) return;
      this.historyIsLong ||= this.server.draw('history_long', this.id);
      for (const signal of this.unread.splice(0)) this.read(signal);
      for (const take of this.results.splice(0)) take();
      if (this.isOpen) this.decide();
      if (this.isOpen && this.pendingCalls > 0 && this.server.draw('cut_short', this.id)) this.terminate();
    });
  }
}
