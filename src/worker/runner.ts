import { MaskedStream } from '../task-runtime/mask.js';
import { Secrets } from '../task-runtime/secrets.js';
import { TempodagError } from '../base/errors.js';
import type { InstanceOutcome } from '../protocol/work.js';
import { ChildProcess, type Exit } from './child-process.js';
import type { Job } from './job.js';
import { steadyNow, type Catalog, type ChildConfig, type Report } from '../task-runtime/child/messages.js';

const LOAD_TIMEOUT_MS = 120_000;
const ACCEPT_WITHIN_MS = 1000;
/** A process that leaves a ping unanswered for this long is held up by someone's code. */
const BLOCKED_AFTER_MS = 150;
/** Code that holds up a process for this long gets one to itself from then on. */
const BLOCKER_AFTER_MS = 2000;
/** Jobs cannot leave a process that is held up. After this long it is killed, and each starts again in its own. */
const BLOCKED_JOBS_LIMIT_MS = 120_000;
/** What an earlier task left behind may hold up a process for this long. */
const LEFTOVER_LIMIT_MS = 5000;
/** From telling code to stop to killing its process: longer if that would interrupt others, shorter if it is blocked. */
const GRACE_MS = { blocked: 1000, alone: 3000, shared: 5000 };

const ranOutOfFiles = (outcome: InstanceOutcome): boolean =>
  outcome.state === 'failed' && /\bEMFILE\b/.test(`${outcome.error.message} ${outcome.error.cause?.message}`);

export interface RunnerOwner {
  /** It may be able to take a job, or has ended. */
  onChange(): void;
  onBlocker(job: Job): void;
  onStray(text: string, runner: Runner): void;
}

/** One child process and the jobs in it. It decides whose fault it is when the process hangs or dies. */
export class Runner {
  state: 'loading' | 'ready' | 'ending' | 'ended' = 'loading';
  readonly jobs = new Map<number, Job>();
  readonly loaded: Promise<Catalog>;
  readonly ended: Promise<void>;
  used = false;
  idleSince = steadyNow();

  private readonly child: ChildProcess;
  private readonly rawOutput: MaskedStream;
  private secrets: Secrets;
  private settleLoad!: { resolve(catalog: Catalog): void; reject(error: Error): void };
  private markEnded!: () => void;
  private readonly loadTimer: NodeJS.Timeout;
  private retired = false;
  private killedFor?: 'overdue' | 'blockedJobs' | 'leftover';
  /** The job whose code had the event loop last. */
  private running?: Job;
  private leftoverRuns = false;
  /** The code of the jobs that it has had. */
  private readonly codes = new Set<string>();
  private pingedAt?: number;
  /** When the process last showed that it had yielded, if that was after its newest job began. */
  private yieldedAt?: number;
  private startedSincePing = false;
  /** When a call of user code last ended in it, and by when all that it had written was last known to be read. */
  private callEndedAt = -Infinity;
  private readAt = -Infinity;

  constructor(
    config: ChildConfig,
    private readonly owner: RunnerOwner,
  ) {
    this.loaded = new Promise((resolve, reject) => (this.settleLoad = { resolve, reject }));
    this.ended = new Promise((resolve) => (this.markEnded = resolve));
    this.secrets = new Secrets(config.root, []);
    this.loaded.then(({ secretNames }) => (this.secrets = new Secrets(config.root, secretNames))).catch(() => {});
    this.rawOutput = new MaskedStream(
      () => this.secrets.mask(),
      (text) => this.logRawOutput(text),
    );
    this.child = new ChildProcess(config, {
      onReport: (report) => this.receive(report),
      onRawOutput: (text) => this.rawOutput.write(text),
      onExit: (exit) => this.exited(exit),
    });
    this.loadTimer = setTimeout(() => this.failToLoad('did not finish within two minutes'), LOAD_TIMEOUT_MS);
  }

  /** Whether it will take jobs in future. */
  get reusable(): boolean {
    return !this.retired && (this.state === 'loading' || this.state === 'ready');
  }

  get idle(): boolean {
    return this.state === 'ready' && !this.retired && this.jobs.size === 0;
  }

  /** Whether it may be given a job beside those that it has, once it is seen to yield. */
  get shareable(): boolean {
    const [first] = this.jobs.values();
    return this.state === 'ready' && !this.retired && (first?.placement ?? 'shared') === 'shared';
  }

  get yielding(): boolean {
    return this.yieldedAt !== undefined && steadyNow() - this.yieldedAt < BLOCKED_AFTER_MS;
  }

  private get blocked(): boolean {
    return this.silence > BLOCKED_AFTER_MS;
  }

  /** It is blocked, and not just slow to answer behind the items of its batches, or unheard by a busy worker. */
  get stuck(): boolean {
    return this.readAt - Math.max(this.pingedAt ?? Infinity, this.callEndedAt) > BLOCKED_AFTER_MS;
  }

  private get silence(): number {
    return this.pingedAt === undefined ? 0 : steadyNow() - this.pingedAt;
  }

  start(job: Job): void {
    this.jobs.set(job.id, job);
    this.codes.add(job.code);
    this.secrets = this.secrets.renewed();
    this.used = this.startedSincePing = true;
    this.yieldedAt = undefined;
    if (job.placement === 'fresh') this.retired = true;
    job.start(this.child.send, steadyNow() + ACCEPT_WITHIN_MS);
  }

  ping(): void {
    if (this.pingedAt !== undefined) return;
    this.pingedAt = steadyNow();
    this.startedSincePing = false;
    this.child.send({ type: 'ping' });
  }

  /** It takes no more jobs, and ends when those that it has are done. */
  retire(): void {
    this.retired = true;
    if (this.jobs.size === 0) this.kill();
  }

  /** Call it every so often. All that the child wrote before `readAt` must have been received. */
  supervise(passed: number, readAt: number): void {
    this.readAt = readAt;
    if (this.state !== 'ready' || this.jobs.size === 0) return;
    const heldByLeftover = this.blocked && this.leftoverRuns;
    if (heldByLeftover && this.silence > LEFTOVER_LIMIT_MS) return this.kill('leftover');
    const blocker = this.blocked && !heldByLeftover && this.running && !this.running.ended ? this.running : undefined;
    if (blocker && this.silence > BLOCKER_AFTER_MS) this.owner.onBlocker(blocker);

    for (const job of this.jobs.values()) {
      if (job.startBy !== undefined) {
        if (readAt > job.startBy) this.takeBack(job);
        continue;
      }
      if (heldByLeftover || (blocker && blocker !== job)) {
        if (this.silence > BLOCKED_JOBS_LIMIT_MS) return this.kill('blockedJobs');
        continue;
      }
      job.advance(passed);
      const unresponsive = this.silence > GRACE_MS.blocked;
      const grace = GRACE_MS[unresponsive ? 'blocked' : this.jobs.size > 1 ? 'shared' : 'alone'];
      if (job.overdue !== undefined && job.overdue >= grace) return this.kill('overdue');
    }
    this.ping();
  }

  kill(reason?: Runner['killedFor']): void {
    if (this.state === 'ending' || this.state === 'ended') return;
    this.state = 'ending';
    this.killedFor = reason;
    this.child.kill();
  }

  private takeBack(job: Job): void {
    job.end({ type: 'declined' });
    // If it was idle and yet did not answer, something that an earlier task left behind is spinning, or it is frozen.
    if (this.jobs.size === 1) this.retired = true;
    this.remove(job);
  }

  /** Another task may have used up the process's files, so this one starts again in a process of its own. */
  private evict(job: Job): void {
    this.retired = true;
    job.cancel();
    job.end({ type: 'interrupted', suspect: true });
    this.remove(job);
  }

  private remove(job: Job): void {
    this.jobs.delete(job.id);
    this.idleSince = steadyNow();
    if (this.retired) this.retire();
    this.owner.onChange();
  }

  private logRawOutput(text: string): void {
    const job = this.running && !this.running.ended ? this.running : [...this.jobs.values()].at(-1);
    if (job) job.listener.onLog(job.position, text);
    else this.owner.onStray(text, this);
  }

  private receive(report: Report): void {
    switch (report.type) {
      case 'loaded':
        clearTimeout(this.loadTimer);
        if (this.state === 'loading') this.state = 'ready';
        this.idleSince = steadyNow();
        return this.settleLoad.resolve(report.catalog);
      case 'unloadable':
        this.settleLoad.reject(new TempodagError(report.code, report.message));
        return this.kill();
      case 'stray':
        return this.owner.onStray(report.text, this);
      case 'unsafe':
        // Its replacement would load the same files, and do the same.
        return this.used ? this.retire() : undefined;
      case 'leftover':
        this.leftoverRuns = true;
        return;
      case 'pong':
        this.pingedAt = undefined;
        if (!this.startedSincePing) this.yieldedAt = steadyNow();
        return this.owner.onChange();
      default: {
        const job = this.jobs.get(report.job);
        if (!job) return;
        if (report.type === 'started' || report.type === 'resumed') [this.running, this.leftoverRuns] = [job, false];
        if (report.type === 'outcome' && this.codes.size > 1 && ranOutOfFiles(report.outcome)) return this.evict(job);
        if (report.type === 'ended') this.callEndedAt = steadyNow();
        if (report.type === 'ended' && this.jobs.size === 1) this.rawOutput.flush();
        job.receive(report);
        if (job.ended) this.remove(job);
      }
    }
  }

  private failToLoad(problem: string): void {
    const message = `The process that loads the DAG files ${problem}. Look at the code that runs when they are imported.`;
    this.settleLoad.reject(new TempodagError('bad_input', message));
    this.kill();
  }

  private exited({ description, fromOutside, outOfMemory }: Exit): void {
    this.state = 'ended';
    clearTimeout(this.loadTimer);
    this.failToLoad(description);
    this.rawOutput.flush();
    const begun = [...this.jobs.values()].filter((job) => job.startBy === undefined);
    const message = `The task's process ${description}.`;
    const inDoubt = begun.length > 1 || this.killedFor === 'leftover' || (outOfMemory && this.codes.size > 1);
    for (const job of this.jobs.values()) {
      if (job.startBy !== undefined) job.end({ type: 'declined' });
      else if (this.killedFor === 'overdue') job.interrupt();
      else if (inDoubt) job.end({ type: 'interrupted', suspect: true });
      else if (fromOutside) job.end({ type: 'lost', message });
      else job.fault({ name: 'ProcessCrashed', message });
    }
    this.jobs.clear();
    this.markEnded();
    this.owner.onChange();
  }
}
