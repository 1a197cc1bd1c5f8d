import { setTimeout as sleep } from 'node:timers/promises';

/** Lets everyone who asks the same thing at the same time share one call, so that more viewers cost Temporal little. */
export class SharedReads {
  private readonly pending = new Map<string, Promise<unknown>>();
  /** Each resolves, and is removed, when its key may be read again. */
  private readonly gaps = new Map<string, Promise<unknown>>();

  /** A read begins at least `gapMs` after the last of its key began. All who ask meanwhile get its answer. */
  share<T>(key: string, read: () => Promise<T>, gapMs = 0): Promise<T> {
    const joined = this.pending.get(key) as Promise<T> | undefined;
    if (joined) return joined;
    const begin = () => {
      if (gapMs > 0)
        this.gaps.set(
          key,
          sleep(gapMs).then(() => this.gaps.delete(key)),
        );
      return read();
    };
    const answer: Promise<T> = (this.gaps.get(key)?.then(begin) ?? begin()).finally(() => {
      if (this.pending.get(key) === answer) this.pending.delete(key);
    });
    this.pending.set(key, answer);
    return answer;
  }

  /** A read that follows an action must not join one that began before it, nor wait. */
  forget(): void {
    this.pending.clear();
    this.gaps.clear();
  }
}
