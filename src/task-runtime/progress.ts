import type { Json } from '../base/json.js';
import { LIMITS } from '../base/limits.js';
import type { AttemptRequest, InstanceRequest } from '../protocol/work.js';
import { type ProgressRef, readProgress, writeProgress } from '../store/progress.js';
import type { Execution } from './execution.js';
import { toOutput } from './output.js';
import { FinalRejection } from './rejection.js';
import { idOfRun } from '../protocol/run.js';

/** One attempt's `progress` and `saveProgress`. */
export class Progress {
  private readonly ref: ProgressRef;
  private unsaved?: string;
  private saving: Promise<void> = Promise.resolve();

  constructor(
    { run, taskId, pass, job }: AttemptRequest,
    private readonly instance: InstanceRequest,
    private readonly execution: Execution,
  ) {
    const { item, firstJob = job } = instance;
    this.ref = { runId: idOfRun(run), taskId, index: item?.index, pass, firstJob };
  }

  async read(): Promise<Json | undefined> {
    return this.instance.firstJob === undefined ? undefined : readProgress(this.execution.host.store, this.ref);
  }

  /** Writes go one at a time, and of those that wait only the newest is written. */
  readonly save = (value: Json): Promise<void> => {
    const output = toOutput(value, this.execution.secrets, 'progress');
    if (!output || output.bytes > LIMITS.progressBytes) {
      const message = `saveProgress takes a JSON value of at most ${LIMITS.progressBytes / 1024} KB, such as a cursor.`;
      throw new FinalRejection(message, { name: 'ProgressError' });
    }
    if (this.unsaved === undefined) this.saving = this.settled().then(() => this.write());
    this.unsaved = output.text;
    return this.saving;
  };

  /** So that the next attempt gets what was saved without `await`. */
  settled(): Promise<void> {
    return this.saving.catch(() => {});
  }

  private write(): Promise<void> {
    const text = this.unsaved!;
    this.unsaved = undefined;
    return writeProgress(this.execution.host.store, this.ref, text);
  }
}
