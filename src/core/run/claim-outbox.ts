// A run's messages to pools. One to each is under way at a time, so they arrive in order and a busy run sends fewer.
import type { ClaimsMessage, PoolSize } from '../../protocol/pool.js';
import type { Command } from './driver.js';

type Claims = Extract<Command, { type: 'claim' }>;

/** A run that waits for a slot repeats its claims, less and less often, in case the pool has been terminated. */
const REMINDER_MS = { first: 15_000, most: 600_000 };

interface PoolLink {
  latest: Claims;
  /** `latest` has not been sent yet. */
  unsent: boolean;
  sending: boolean;
  reminders: number;
  remindAt?: number;
}

export interface OutgoingClaims {
  /** The size of the pool, if it has to be started. */
  size: PoolSize;
  message: ClaimsMessage;
}

export class ClaimOutbox {
  private readonly links = new Map<string, PoolLink>();
  private serial = 0;

  constructor(private readonly sender: Pick<ClaimsMessage, 'dagId' | 'runId' | 'chain'>) {}

  put(latest: Claims): void {
    const sending = this.links.get(latest.pool)?.sending ?? false;
    this.links.set(latest.pool, { latest, unsent: true, sending, reminders: 0 });
  }

  /** What to send to the pool now, if anything. Call `delivered` when it has gone. */
  take(pool: string, now: number): OutgoingClaims | undefined {
    const link = this.links.get(pool);
    if (!link?.unsent || link.sending) return undefined;
    Object.assign(link, { unsent: false, sending: true, remindAt: undefined });
    // Taken from the clock, it goes on rising when the run continues as new.
    const serial = (this.serial = Math.max(this.serial + 1, now * 1000));
    const { size, claims, more } = link.latest;
    return { size, message: { ...this.sender, serial, claims, more, reminder: link.reminders > 0 || undefined } };
  }

  delivered(pool: string, now: number): void {
    const link = this.links.get(pool)!;
    link.sending = false;
    if (link.unsent || link.latest.claims.every(({ held }) => held)) return;
    link.remindAt = now + Math.min(REMINDER_MS.first * 2 ** link.reminders, REMINDER_MS.most);
  }

  /** Puts in the reminders that are due, and names their pools. */
  remind(now: number): string[] {
    const due = [...this.links.values()].filter(({ remindAt = Infinity }) => remindAt <= now);
    for (const link of due) Object.assign(link, { unsent: true, reminders: link.reminders + 1, remindAt: undefined });
    return due.map(({ latest }) => latest.pool);
  }

  get nextReminder(): number {
    return Math.min(...[...this.links.values()].map(({ remindAt = Infinity }) => remindAt));
  }
}
