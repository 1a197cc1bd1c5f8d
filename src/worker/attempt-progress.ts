import { toServerTime } from '../base/clock.js';
import { formatTaskError } from '../task-runtime/task-error.js';
import type { AttemptRequest, AttemptResult, InstanceOutcome } from '../protocol/work.js';
import type { Store } from '../store/store.js';
import { formatDuration } from '../timetable/duration.js';
import type { JobListener } from './job.js';
import { LogWriter } from './log-writer.js';
import type { WorkEnding } from '../../activities/assignment.js';

/** The outcomes and logs of an attempt request, which may pass through several processes. */
export class AttemptProgress {
  readonly logs: LogWriter;
  /** Of the code that it was last given to. */
  version?: string;
  private readonly outcomes: (InstanceOutcome | undefined)[];
  private readonly sent = { count: 0, bytes: 0 };
  private begun = false;

  constructor(
    private readonly request: AttemptRequest,
    store: Store,
    notify: (message: string) => void,
    private readonly onLastStarted?: () => void,
  ) {
    const { run, taskId, instances } = request;
    const { dagId, logicalDate } = run;
    this.outcomes = instances.map(() => undefined);
    this.logs = new LogWriter(
      store,
      (position) => {
        const { attempt, item, rerun = run.rerun } = instances[position]!;
        return { dagId, logicalDate, taskId, item: item?.key, rerun, attempt };
      },
      ({ message }) => notify(`Cannot write the log of ${dagId} ${taskId}: ${message}`),
      (position) => instances[position]!.restarted === true,
    );
  }

  get complete(): boolean {
    return !this.outcomes.includes(undefined);
  }

  /** A request for the instances that have no outcome yet, and the listener for a job that runs it. */
  remainder(): { request: AttemptRequest; listener: Required<JobListener> } {
    const positions = this.outcomes.flatMap((outcome, position) => (outcome ? [] : position));
    // After an interruption, they may have saved progress in this very job.
    const earlier = this.begun && { firstJob: this.request.job };
    this.begun = true;
    return {
      request: {
        ...this.request,
        instances: positions.map((position) => ({ ...earlier, ...this.request.instances[position]! })),
      },
      listener: {
        onLog: (index, text) => this.logs.write(positions[index]!, text),
        onStarted: (index) => index === positions.length - 1 && this.onLastStarted?.(),
        onOutcome: (index, outcome) =>
          this.record(positions[index]!, {
            ...outcome,
            startedAt: toServerTime(outcome.startedAt),
            endedAt: toServerTime(outcome.endedAt),
          }),
      },
    };
  }

  /** Adds a line to the log of the first instance that has no outcome. */
  note(line: string): void {
    if (!this.complete) this.logs.note(this.outcomes.indexOf(undefined), `[${line}]\n`);
  }

  /** The outcomes up to the first that is missing. */
  result(): AttemptResult {
    const end = this.complete ? undefined : this.outcomes.indexOf(undefined);
    return { outcomes: this.outcomes.slice(0, end) as InstanceOutcome[], version: this.version };
  }

  /** Once it is complete. A lone instance's failure is the activity's, so that Temporal's UI shows it. */
  ending(): WorkEnding {
    const [first] = this.outcomes;
    if (this.outcomes.length === 1 && first?.state === 'failed') return { type: 'failed', error: first.error };
    return { type: 'done', result: this.result() };
  }

  /** As much of the result as fits in the job's share of its run's heartbeats. */
  heartbeat(): AttemptResult {
    const { sent, outcomes } = this;
    while (outcomes[sent.count]) {
      const bytes = sent.bytes + Buffer.byteLength(JSON.stringify(outcomes[sent.count])) + 1;
      if (bytes > (this.request.heartbeatBytes ?? 0)) break;
      sent.bytes = bytes;
      sent.count++;
    }
    return { outcomes: outcomes.slice(0, sent.count) as InstanceOutcome[], version: this.version };
  }

  private record(position: number, outcome: InstanceOutcome): void {
    if (this.outcomes[position]) return;
    this.outcomes[position] = outcome;
    if (outcome.state === 'failed') this.logs.note(position, formatTaskError(outcome.error));
    if (outcome.state === 'postponed')
      this.logs.note(position, `[It starts again after ${formatDuration(outcome.pause)}.]\n`);
    this.logs.end(position);
  }
}
