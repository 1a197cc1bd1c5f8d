/** Lets everyone who asks the same thing at the same time share one call, so that more viewers cost Temporal little. */
export class SharedReads {
  private readonly pending = new Map<string, Promise<unknown>>();

  share<T>(key: string, read: () => Promise<T>): Promise<T> {
    const joined = this.pending.get(key) as Promise<T> | undefined;
    if (joined) return joined;
    const answer: Promise<T> = read().finally(() => {
      if (this.pending.get(key) === answer) this.pending.delete(key);
    });
    this.pending.set(key, answer);
    return answer;
  }

  /** A read that follows an action must not join one that began before it. */
  forget(): void {
    this.pending.clear();
  }
}
