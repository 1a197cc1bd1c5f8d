import { formatTaskError } from '../../activities/task-error.js';
import type { AttemptRequest, AttemptResult, InstanceOutcome } from '../protocol/work.js';
import type { Store } from '../store/store.js';
import type { JobListener } from './job.js';
import { LogWriter } from './log-writer.js';

/** A heartbeat is sent every second, and Temporal keeps the last one in the workflow's state. */
const HEARTBEAT_BYTES = 256 * 1024;

/** The outcomes and logs of an attempt request, which may pass through several processes. */
export class AttemptProgress {
  readonly logs: LogWriter;
  private readonly outcomes: (InstanceOutcome | undefined)[];
  private readonly beat = { count: 0, bytes: 0 };

  constructor(
    private readonly request: AttemptRequest,
    store: Store,
    notify: (message: string) => void,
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
    );
  }

  get complete(): boolean {
    return !this.outcomes.includes(undefined);
  }

  /** A request for the instances that have no outcome yet, and the listener for a job that runs it. */
  remainder(): { request: AttemptRequest; listener: Required<JobListener> } {
    const positions = this.outcomes.flatMap((outcome, position) => (outcome ? [] : position));
    return {
      request: { ...this.request, instances: positions.map((position) => this.request.instances[position]!) },
      listener: {
        onLog: (index, text) => this.logs.write(positions[index]!, text),
        onOutcome: (index, outcome) => this.record(positions[index]!, outcome),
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
    return { outcomes: this.outcomes.slice(0, end) as InstanceOutcome[] };
  }

  /** As much of the result as is small enough to send every second. */
  heartbeat(): AttemptResult {
    const { beat, outcomes } = this;
    while (outcomes[beat.count]) {
      const bytes = beat.bytes + JSON.stringify(outcomes[beat.count]).length;
      if (bytes > HEARTBEAT_BYTES) break;
      beat.bytes = bytes;
      beat.count++;
    }
    return { outcomes: outcomes.slice(0, beat.count) as InstanceOutcome[] };
  }

  private record(position: number, outcome: InstanceOutcome): void {
    if (this.outcomes[position]) return;
    this.outcomes[position] = outcome;
    if (outcome.state === 'failed') this.logs.note(position, formatTaskError(outcome.error));
  }
}
