import { LIMITS } from '../base/limits.js';
import { appendLog, type LogRef } from '../store/logs.js';
import type { Store } from '../store/store.js';

const FLUSH_AFTER_MS = 500;
/** A flush costs a read and a write, so where those are billed, a log that is older is flushed less often. */
const SLOWEST_FLUSH_MS = 10_000;
/** How many logs of one batch are written at once. */
const PARALLEL_WRITES = 8;
const LIMIT = LIMITS.logBytesPerAttempt;
const CUT = `\n[The log is cut here, at its limit of ${LIMIT / 1024 / 1024} MB.]\n`;

interface Log {
  text: string;
  /** Goes after the text, even past the limit. */
  ending: string;
  /** The size in the store, as far as is known. */
  size: number;
  midLine: boolean;
}

/** `size` counts earlier checks of a sensor and earlier tries of a lost attempt, so the limit holds across them. */
function fit(text: string, size: number): string {
  if (size > LIMIT) return '';
  const data = Buffer.from(text);
  return size + data.length <= LIMIT ? text : data.subarray(0, LIMIT - size).toString() + CUT;
}

/** Writes the logs of one request's instances. An instance that prints nothing costs nothing. */
export class LogWriter {
  private readonly logs = new Map<number, Log>();
  private readonly unsaved = new Set<number>();
  private readonly since = Date.now();
  private timer?: NodeJS.Timeout;
  private saving = Promise.resolve();

  constructor(
    private readonly store: Store,
    private readonly refOf: (position: number) => LogRef,
    private readonly onError: (error: Error) => void,
  ) {}

  write(position: number, text: string): void {
    const log = this.touch(position);
    if (log.size + log.text.length > LIMIT) return;
    log.text += text;
    log.midLine = !text.endsWith('\n');
  }

  /** Adds lines of our own, such as the error that ended the attempt. */
  note(position: number, lines: string): void {
    const log = this.touch(position);
    const text = log.midLine ? `\n${lines}` : lines;
    log.midLine = false;
    if (log.size + Buffer.byteLength(log.text + text) <= LIMIT) log.text += text;
    else log.ending += text;
  }

  /** Never rejects: a task does not fail for want of its log. */
  flush(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    return (this.saving = this.saving.then(async () => {
      if (this.unsaved.size === 0) return;
      const positions = [...this.unsaved].values();
      this.unsaved.clear();
      const refused = (position: number) => (error: unknown) => {
        for (const left of [position, ...positions]) this.unsaved.add(left);
        throw error;
      };
      const writer = async () => {
        for (const position of positions) await this.save(position).catch(refused(position));
      };
      const results = await Promise.allSettled(Array.from({ length: PARALLEL_WRITES }, writer));
      const failure = results.find((result) => result.status === 'rejected');
      if (failure) this.onError(failure.reason as Error);
    }));
  }

  private flushDelay(): number {
    const slowed = this.store.isBilledByRequest ? Math.min((Date.now() - this.since) / 10, SLOWEST_FLUSH_MS) : 0;
    return Math.max(FLUSH_AFTER_MS, slowed);
  }

  private touch(position: number): Log {
    if (!this.logs.has(position)) this.logs.set(position, { text: '', ending: '', size: 0, midLine: false });
    this.unsaved.add(position);
    this.timer ??= setTimeout(() => void this.flush(), this.flushDelay());
    return this.logs.get(position)!;
  }

  private async save(position: number): Promise<void> {
    const log = this.logs.get(position)!;
    const { text, ending } = log;
    if (text === '' && ending === '') return;
    log.size = await appendLog(this.store, this.refOf(position), (size) => fit(text, size) + ending, log.size);
    // Only now, so that what the store refused goes with the next flush.
    log.text = log.text.slice(text.length);
    log.ending = log.ending.slice(ending.length);
  }
}
