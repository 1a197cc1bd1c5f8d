import { appendLog, type LogRef } from '../store/logs.js';
import type { Store } from '../store/store.js';
import { AttemptLog } from './attempt-log.js';

const FLUSH_AFTER_MS = 500;
/** A flush costs a read and a write, so where those are billed, a log that is older is flushed less often. */
const SLOWEST_FLUSH_MS = 10_000;
/** How many logs of one batch are written at once. */
const PARALLEL_WRITES = 8;
/** How a store that refuses the last write of an attempt is tried again, and for how many logs of a worker at once. */
const LATE = { everyMs: 5000, forMs: 3_600_000, logs: 2000 };
let lateLogs = 0;

/** Writes the logs of one request's instances. An instance that prints nothing costs nothing. */
export class LogWriter {
  private readonly logs = new Map<number, AttemptLog>();
  private readonly ended = new Set<number>();
  private readonly unsaved = new Set<number>();
  private readonly since = Date.now();
  private timer?: NodeJS.Timeout;
  private isRefused = false;
  private saving = Promise.resolve();

  constructor(
    private readonly store: Store,
    private readonly refOf: (position: number) => LogRef,
    private readonly onError: (error: Error) => void,
    private readonly isRestarted: (position: number) => boolean = () => false,
  ) {}

  write(position: number, text: string): void {
    const log = this.touch(position);
    if (!this.ended.has(position)) log.goOn();
    log.write(text);
  }

  /** Adds lines of our own, such as the error that ended the attempt. */
  note(position: number, lines: string): void {
    this.touch(position).note(lines);
  }

  /** The instance prints no more, so the end of its log can be written. */
  end(position: number): void {
    if (!this.logs.has(position)) return;
    this.ended.add(position);
    this.touch(position);
  }

  /** Writes all that is left. What the store refuses is cut short, marked, and tried again after this has returned. */
  async close(): Promise<void> {
    for (const position of this.logs.keys()) this.end(position);
    await this.flush();
    clearTimeout(this.timer);
    if (this.unsaved.size > 0 && lateLogs + this.unsaved.size <= LATE.logs) void this.saveLate();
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
      if (failure && !this.isRefused) this.onError(failure.reason as Error);
      this.isRefused = failure !== undefined;
      if (failure) this.flushSoon();
    }));
  }

  private async saveLate(): Promise<void> {
    const count = this.unsaved.size;
    lateLogs += count;
    for (const position of this.unsaved) this.logs.get(position)!.shrink();
    for (const until = Date.now() + LATE.forMs; this.unsaved.size > 0 && Date.now() < until;) {
      await new Promise((resolve) => setTimeout(resolve, LATE.everyMs).unref());
      await this.flush();
      clearTimeout(this.timer);
    }
    lateLogs -= count;
  }

  private flushDelay(): number {
    const slowed = this.store.isBilledByRequest ? Math.min((Date.now() - this.since) / 10, SLOWEST_FLUSH_MS) : 0;
    return Math.max(FLUSH_AFTER_MS, slowed);
  }

  private touch(position: number): AttemptLog {
    if (!this.logs.has(position)) this.logs.set(position, new AttemptLog(this.isRestarted(position)));
    this.unsaved.add(position);
    this.flushSoon();
    return this.logs.get(position)!;
  }

  private flushSoon(): void {
    this.timer ??= setTimeout(() => void this.flush(), this.flushDelay());
  }

  private async save(position: number): Promise<void> {
    const log = this.logs.get(position)!;
    const hasEnded = this.ended.has(position);
    if (!log.hasUnsaved(hasEnded)) return;
    let next!: ReturnType<AttemptLog['next']>;
    log.size = await appendLog(
      this.store,
      this.refOf(position),
      (size) => (next = log.next(size, hasEnded)).text,
      log.size,
    );
    // Only now, so that what the store refused goes with the next flush.
    next.saved();
  }
}
