import { serverNow } from '../src/base/clock.js';
import { LINE, requestAfter } from '../src/protocol/line.js';
import type { AttemptRequest, AttemptResult, Passed } from '../src/protocol/work.js';
import type { Assignment, StartedWork, StartWork, WorkEnding } from './assignment.js';

/** Runs a request's task and then its followers, for as long as they are quick. It stands for the latest of them. */
export class Line implements StartedWork {
  /** Resolves once no further task will begin: with true if the last needs an activity of its own. */
  readonly closed: Promise<boolean>;
  readonly ending: Promise<WorkEnding>;
  readonly progress = { heartbeat: () => this.soFar('heartbeat'), result: () => this.soFar('result') };
  private readonly passed: Passed[] = [];
  private task: StartedWork;
  /** The latest task is among those that have passed, and the next has not begun. */
  private isBetween = false;
  private isOpen = true;
  private interrupt?: () => void;

  /** A worker that `isDraining` may be the last that could give a task an activity, so its lines stay as they are. */
  constructor(
    request: AttemptRequest,
    private readonly assignment: Assignment,
    private readonly start: StartWork,
    private readonly isDraining: () => boolean,
    private readonly onLongFirstTask: () => void,
  ) {
    this.task = start(request, assignment);
    this.closed = this.follow(request);
    this.ending = this.closed.then(async () => {
      const ending = await this.task.ending;
      return ending.type === 'done' ? { ...ending, result: this.progress.result() } : ending;
    });
  }

  close(): void {
    this.isOpen = false;
    this.interrupt?.();
  }

  private soFar(as: 'heartbeat' | 'result'): AttemptResult {
    const latest = this.isBetween ? { outcomes: [] } : this.task.progress![as]();
    return this.passed.length > 0 ? { ...latest, passed: [...this.passed] } : latest;
  }

  private async follow(first: AttemptRequest): Promise<boolean> {
    const isLate = serverNow() - this.assignment.scheduledAt > LINE.beginsWithinMs;
    const endsAt = isLate ? 0 : performance.now() + LINE.lastsMs;
    for (let request = first, bytes = 0; ;) {
      const ending = await this.awaitTask(endsAt);
      if (ending === 'running') return true;
      const next = ending?.type === 'done' ? requestAfter(request, this.task.progress!.result()) : undefined;
      // So that Temporal's UI shows the failure under the name of its task.
      if (!next) return ending?.type === 'failed' && this.passed.length > 0 && !this.isDraining();
      bytes += Buffer.byteLength(JSON.stringify(next.passed));
      if (bytes > LINE.bytes || performance.now() > endsAt || !(await this.record(next.passed))) return false;
      request = next.request;
      this.task = this.start(request, { ...this.assignment, follows: true });
    }
  }

  /** The activity has the first task's name, so only a follower can outlast it. */
  private awaitTask(endsAt: number): Promise<WorkEnding | 'running' | undefined> {
    let timer: NodeJS.Timeout | undefined;
    return new Promise<WorkEnding | 'running' | undefined>((resolve) => {
      this.interrupt = () => resolve('running');
      this.task.ending.then(resolve, () => resolve(undefined));
      timer =
        this.passed.length === 0
          ? setTimeout(this.onLongFirstTask, LINE.longMs)
          : setTimeout(() => this.isDraining() || this.close(), endsAt - performance.now());
    }).finally(() => clearTimeout(timer));
  }

  /** Whether Temporal has the result, and the next task may begin. */
  private async record(passed: Passed): Promise<boolean> {
    const mayGoOn = () => this.isOpen && !this.assignment.signal.aborted && !this.isDraining();
    if (!mayGoOn()) return false;
    this.passed.push(passed);
    this.isBetween = true;
    const goesOn = await this.assignment.confirm().then(mayGoOn, () => false);
    this.isBetween = false;
    if (!goesOn) this.passed.pop();
    return goesOn;
  }
}
