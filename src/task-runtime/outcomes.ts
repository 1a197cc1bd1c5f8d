import type { Json } from '../base/json.js';
import type { AttemptRequest, InstanceOutcome } from '../protocol/work.js';
import { saveDocument } from '../store/values.js';
import type { Output } from './output.js';
import type { WorkHost } from './execution.js';
import { idOfRun } from '../protocol/run.js';

/** A batch saves its large outputs together, but soon enough that a crash loses little. */
const SAVE_AFTER_MS = 1000;
const SAVE_AFTER_BYTES = 8 * 1024 * 1024;

type Common = Pick<InstanceOutcome, 'startedAt' | 'endedAt' | 'findings'>;

/** Gathers a request's outcomes. One with a large output is final only once the store has that output. */
export class Outcomes {
  private readonly outcomes: InstanceOutcome[] = [];
  private unsaved: { position: number; common: Common; output: Output }[] = [];
  private unsavedBytes = 0;
  private timer?: NodeJS.Timeout;
  private saving = Promise.resolve();

  constructor(
    private readonly request: AttemptRequest,
    private readonly host: WorkHost,
  ) {}

  add(position: number, outcome: InstanceOutcome): void {
    this.outcomes[position] = outcome;
    this.host.onOutcome?.(position, outcome);
  }

  async addSuccess(position: number, common: Common, output: Output | undefined): Promise<void> {
    if (!output || output.bytes <= this.request.inlineLimit) {
      const value = output ? { json: JSON.parse(output.text) as Json } : {};
      return this.add(position, { state: 'success', output: value, conversion: output?.conversion, ...common });
    }
    this.unsaved.push({ position, common, output });
    this.unsavedBytes += output.bytes;
    this.timer ??= setTimeout(() => void this.save(), SAVE_AFTER_MS);
    if (this.unsavedBytes >= SAVE_AFTER_BYTES) await this.save();
  }

  async finish(): Promise<InstanceOutcome[]> {
    await this.save();
    return this.outcomes;
  }

  private save(): Promise<void> {
    const entries = this.unsaved;
    clearTimeout(this.timer);
    [this.unsaved, this.unsavedBytes, this.timer] = [[], 0, undefined];
    if (entries.length > 0) this.saving = this.saving.then(() => this.write(entries));
    return this.saving;
  }

  private async write(entries: typeof this.unsaved): Promise<void> {
    const several = entries.length > 1;
    const text = entries.map(({ output }) => output.text).join(',');
    try {
      const ref = await saveDocument(this.host.store, idOfRun(this.request.run), several ? `[${text}]` : text);
      for (const [index, { position, common, output }] of entries.entries()) {
        const { text, conversion, ...size } = output;
        this.add(position, {
          ...common,
          state: 'success',
          conversion,
          output: { ref, ...(several && { path: [index] }), ...size },
        });
      }
    } catch (cause) {
      const error = { name: 'StoreError', message: `Cannot save the output: ${(cause as Error).message}` };
      for (const { position, common } of entries)
        this.add(position, { ...common, state: 'failed', error, retryable: true });
    }
  }
}
