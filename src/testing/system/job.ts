import { HEARTBEAT_TIMEOUT_MS } from '../../protocol/work.js';
import type { WorkerEnd } from './workers.js';
import type { Workflow } from './workflow.js';
import type { Settlement, Work } from '../../core/run/index.js';

const HEARTBEAT_MS = 1_000;

/** One activity of user code. It has one attempt, and its run hears once how it ended. */
export class Job {
  private stage: 'queued' | 'running' | 'over' = 'queued';
  private course?: { beganAt: number; duration: number; settlement: Settlement };

  constructor(
    private readonly run: Workflow & { chain: string },
    readonly work: Work,
    private readonly settle: (settlement: Settlement) => void,
  ) {
    this.emit('work_sent');
    run.server.workers.offer('work', () => this.begin());
  }

  /** A running job hears of this, or that its run has closed, in the reply to a heartbeat. */
  abort(): void {
    if (this.stage === 'queued') this.end({ stopped: 'aborted' });
    else this.run.server.clock.after(HEARTBEAT_MS, () => this.interrupt('aborted'));
  }

  /** A client ends it in place of a worker, if none has taken it up. */
  takeBack(): void {
    if (this.stage === 'queued') this.end({ result: { outcomes: [] } });
  }

  interrupt(stopped: WorkerEnd | 'aborted'): void {
    if (this.stage !== 'running' || !this.course) return;
    const { beganAt, duration, settlement } = this.course;
    const elapsed = this.run.server.now - beganAt;
    if (stopped === 'lost' && elapsed < HEARTBEAT_MS) return this.end({ stopped: 'unheard' }, HEARTBEAT_TIMEOUT_MS);
    // The items of a batch take equal shares of its time.
    const all = settlement.result && 'outcomes' in settlement.result ? settlement.result.outcomes : [];
    const outcomes = all.slice(0, Math.floor((all.length * elapsed) / (duration + 1)));
    this.end({ stopped, result: { outcomes } }, stopped === 'lost' ? HEARTBEAT_TIMEOUT_MS : 0);
  }

  private begin(): void {
    const { server, isOpen } = this.run;
    if (this.stage !== 'queued' || !isOpen) return;
    this.stage = 'running';
    server.workers.running.add(this);
    this.emit('work_began');
    const { duration, settlement } = server.conditions.perform(this.work.request, server.now);
    this.course = { beganAt: server.now, duration, settlement };
    server.clock.after(duration, () => this.stage === 'running' && this.end(settlement));
  }

  private end(settlement: Settlement, silence = 0): void {
    const { server } = this.run;
    this.stage = 'over';
    if (server.workers.running.delete(this)) this.emit('work_stopped');
    if (silence > 0) server.clock.after(silence, () => this.settle(settlement));
    else this.settle(settlement);
  }

  private emit(type: 'work_sent' | 'work_began' | 'work_stopped'): void {
    const { server, id: runId, chain } = this.run;
    server.emit({ type, runId, chain, work: this.work });
  }
}
