import { createHash } from 'node:crypto';

/** The oldest is forgotten past this many. A resend comes within minutes. */
const REMEMBERED = 1000;

/** Lets an action that is sent again, with the same `Idempotency-Key`, count once. */
export class Once {
  private readonly results = new Map<string, Promise<unknown>>();

  /** A repeat gets the first one's result, and waits for it if need be. One that failed may be tried again. */
  perform<Result>(request: unknown, act: () => Promise<Result>): Promise<Result> {
    const key = createHash('sha256').update(JSON.stringify(request)).digest('base64');
    const known = this.results.get(key) as Promise<Result> | undefined;
    if (known) return known;
    const result = act();
    this.results.set(key, result);
    result.catch(() => this.results.delete(key));
    if (this.results.size > REMEMBERED) this.results.delete(this.results.keys().next().value!);
    return result;
  }
}
