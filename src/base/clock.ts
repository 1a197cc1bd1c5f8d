// The time on Temporal's clock. Intervals end by that clock, and this machine's may be wrong.

let correction = 0;

/** Use it for a time that Temporal keeps, or that is compared with one. Deadlines of calls need this machine's. */
export const serverNow = (): number => Date.now() + correction;

/** For a time that another process on this machine has read. */
export const toServerTime = (time: number): number => time + correction;

export const serverNowIso = (): string => new Date(serverNow()).toISOString();

/** The server's clock read `time` at some moment between these two on this machine's. */
export function correctClock(time: number, after: number, before: number): void {
  // The least that explains the reading, so that a right clock is left alone.
  correction = time - Math.min(Math.max(time, after), before);
}
