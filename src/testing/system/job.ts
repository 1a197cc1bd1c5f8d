import { POOL_SIGNALS } from '../../protocol/pool.js';
import { HEARTBEAT_TIMEOUT_MS, type Passed } from '../../protocol/work.js';
import { findPool } from './pool.js';
import type { WorkerEnd } from './workers.js';
import type { Workflow } from './workflow.js';
import { type RunEvent, type Settlement, waitForKept, type Work } from '../../core/run/index.js';
import { LINE, requestAfter } from '../../protocol/line.js';

const HEARTBEAT_MS = 1_000;

/** One activity of user code, with any that rejoin it. Its run hears once how it ended. */
export class Job {
  private stage: 'queued' | 'running' | 'over' = 'queued';
  private course?: { beganAt: number; duration: number; settlement: Settlement };
  /** While its worker is cut off: since when, how its code has ended meanwhile, and whether it was aborted. */
  private silence?: { since: number; kept?: Settlement; aborted?: true };

  /** While its line is open: until when a task may join. */
  private line?: { endsAt: number };
  private passed?: Passed[];
  private readonly sentAt: number;

  constructor(
    private readonly run: Workflow & { chain: string },
    /** In a line, that of the latest task. */
    public work: Work,
    private readonly report: (event: Extract<RunEvent, { type: 'settled' | 'line_closed' }>) => void,
  ) {
    this.sentAt = run.server.now;
    this.emit('work_sent');
    if (work.takeWithin !== undefined) {
      run.server.clock.after(work.takeWithin, () => this.stage === 'queued' && this.end({ stopped: 'untaken' }));
    }
    run.server.workers.offer('work', () => this.begin());
  }

  /** A running job hears of this, or that its run has closed, in the reply to a heartbeat. */
  abort(): void {
    if (this.stage === 'queued') this.end({ stopped: 'aborted' });
    else this.run.server.clock.after(HEARTBEAT_MS, () => this.interrupt('aborted'));
    if (this.line) this.line.endsAt = -Infinity;
  }

  closeLine(): void {
    if (this.stage === 'queued') return this.end({ stopped: 'untaken' });
    if (this.line) this.line.endsAt = -Infinity;
    this.run.server.clock.after(HEARTBEAT_MS, () => this.leaveLine());
  }

  /** A client ends it in place of a worker, if none has taken it up. */
  takeBack(): void {
    if (this.stage === 'queued') this.end({ result: { outcomes: [] } });
  }

  interrupt(stopped: WorkerEnd | 'aborted'): void {
    if (this.stage !== 'running') return;
    const { server } = this.run;
    if (this.silence && stopped === 'aborted') return void (this.silence.aborted = true);
    if (!this.silence && stopped !== 'lost') return this.end({ stopped, result: this.resultAt(server.now) });
    const since = this.silence?.since ?? server.now;
    this.leaveWorker();
    server.clock.after(since + HEARTBEAT_TIMEOUT_MS - server.now, () =>
      server.workers.offer('workflow_task', () =>
        server.clock.after(this.waitAfter(since), () => this.settle(this.lossAt(since))),
      ),
    );
  }

  cutOff(): void {
    this.silence ??= { since: this.run.server.now };
  }

  /** Runs can be handled again, and this job's worker is back in `lag` milliseconds. */
  reconnect(lag: number): void {
    const { silence } = this;
    const { server } = this.run;
    if (!silence) return;
    const wait = this.work.request.type === 'attempt' ? this.waitAfter(silence.since) : 0;
    const givenUpIn = Math.max(0, silence.since + HEARTBEAT_TIMEOUT_MS - server.now) + wait;
    server.clock.after(Math.min(lag, givenUpIn), () => {
      if (this.stage !== 'running' || this.silence !== silence || server.workers.areCutOff) return;
      if (lag >= givenUpIn) return this.end(this.lossAt(silence.since));
      if (silence.kept) return this.end(silence.kept);
      this.silence = undefined;
      if (silence.aborted) this.interrupt('aborted');
    });
  }

  private wasHeardBy(time: number): boolean {
    return this.passed !== undefined || time - this.course!.beganAt >= HEARTBEAT_MS;
  }

  /** How long its run now waits for a worker that has been silent since then. */
  private waitAfter(since: number): number {
    return waitForKept(this.wasHeardBy(since) ? since : undefined, this.run.server.now);
  }

  private lossAt(time: number): Settlement {
    return this.wasHeardBy(time) ? { stopped: 'lost', result: this.resultAt(time) } : { stopped: 'unheard' };
  }

  /** The items of a batch take equal shares of its time. */
  private resultAt(time: number): Settlement['result'] {
    const { beganAt, duration, settlement } = this.course!;
    const all = settlement.result && 'outcomes' in settlement.result ? settlement.result.outcomes : [];
    return { outcomes: all.slice(0, Math.floor((all.length * (time - beganAt)) / (duration + 1))) };
  }

  private begin(): void {
    const { server, isOpen } = this.run;
    if (this.stage !== 'queued' || !isOpen) return;
    this.stage = 'running';
    server.workers.running.add(this);
    if (this.work.request.type === 'attempt' && this.work.request.line) {
      this.line = { endsAt: server.now - this.sentAt > LINE.beginsWithinMs ? -Infinity : server.now + LINE.lastsMs };
      server.clock.after(LINE.lastsMs, () => this.passed && this.leaveLine());
      server.clock.after(LINE.longMs, () => this.leaveLine());
    }
    this.beginTask();
  }

  private beginTask(): void {
    const { server } = this.run;
    this.emit('work_began');
    const { duration, settlement } = server.conditions.perform(this.work.request, server.now);
    this.course = { beganAt: server.now, duration, settlement };
    server.clock.after(
      duration,
      () => this.stage === 'running' && (this.follow(settlement) || this.finish(settlement)),
    );
    this.reportStart(duration);
  }

  /** Begins the next task in line, if it may. */
  private follow(settlement: Settlement): boolean {
    const { server, id: runId, chain } = this.run;
    const [{ work }, { result }] = [this, settlement];
    if (!this.line || server.now >= this.line.endsAt || this.silence) return false;
    const next =
      work.request.type === 'attempt' && result && 'outcomes' in result && requestAfter(work.request, result);
    if (!next) return false;
    this.emit('work_stopped');
    server.emit({ type: 'work_settled', runId, chain, work, settlement });
    this.passed = [...(this.passed ?? []), next.passed];
    this.work = { ...work, label: next.request.taskId, request: next.request };
    server.emit({ type: 'work_sent', runId, chain, work: this.work, follows: true });
    this.beginTask();
    return true;
  }

  /** A worker that is cut off cannot say so, and the run then finds out when the activity times out. */
  private leaveLine(): void {
    if (!this.line || this.stage !== 'running') return;
    const { server } = this.run;
    const wait = this.silence ? this.silence.since + HEARTBEAT_TIMEOUT_MS - server.now : 0;
    if (wait > 0) return server.clock.after(Math.min(wait, HEARTBEAT_MS), () => this.leaveLine());
    this.line = undefined;
    this.report({ type: 'line_closed', id: this.work.id, passed: this.passed });
  }

  private settle({ stopped, result }: Settlement): void {
    const { passed, work } = this;
    this.report({
      type: 'settled',
      id: work.id,
      stopped,
      result: passed ? { outcomes: [], ...result, passed } : result,
    });
  }

  /** As a worker tells a pool with a rate. If it cannot, the pool hears when the slot comes back. */
  private reportStart(duration: number): void {
    const { request, id: token } = this.work;
    if (request.type !== 'attempt' || !request.rated) return;
    const { pool, since } = request.rated;
    const { server, id: runId } = this.run;
    server.clock.after(Math.floor(duration * (1 - 1 / request.instances.length)), () => {
      const workflow = findPool(server, pool);
      if (this.stage !== 'running' || this.silence || !workflow?.isOpen) return;
      workflow.accept({ name: POOL_SIGNALS.started, payload: { runId, token, since } });
    });
  }

  private finish(settlement: Settlement): void {
    if (!this.silence) return this.end(settlement);
    this.silence.kept = settlement;
    this.emit('work_stopped');
  }

  private end(settlement: Settlement): void {
    this.leaveWorker();
    this.settle(settlement);
  }

  private leaveWorker(): void {
    this.stage = 'over';
    if (this.run.server.workers.running.delete(this) && !this.silence?.kept) this.emit('work_stopped');
  }

  private emit(type: 'work_sent' | 'work_began' | 'work_stopped'): void {
    const { server, id: runId, chain } = this.run;
    server.emit({ type, runId, chain, work: this.work });
  }
}
