// A run's messages to pools. One to each is under way at a time, so they arrive in order and a busy run sends fewer.
import { type ClaimsMessage, compareRanks, type PoolSize } from '../../protocol/pool.js';
import type { Command } from './driver.js';

type Claims = Extract<Command, { type: 'claim' }>;

/** A run that waits for a slot repeats its claims, less and less often, in case the pool has been terminated. */
const REMINDER_MS = { first: 15_000, most: 600_000 };
/** News that only says which tasks now have the run's slots is gathered for this long. */
const GATHER_MS = 1000;

interface PoolLink {
  latest: Claims;
  sent?: Claims;
  /** `latest` has not been sent yet. */
  unsent: boolean;
  /** It may wait until then. */
  gatherUntil?: number;
  sending: boolean;
  reminders: number;
  remindAt?: number;
}

export interface OutgoingClaims {
  /** The size of the pool, if it has to be started. */
  size: PoolSize;
  message: ClaimsMessage;
}

const dueAt = ({ gatherUntil, remindAt }: PoolLink): number => gatherUntil ?? remindAt ?? Infinity;
const waitersOf = ({ claims }: Claims) => claims.filter(({ held }) => !held).sort(compareRanks);

/** Whether the pool could pass over a claim of `latest` because it knows only `sent`. */
function asksForMore(latest: Claims, sent: Claims): boolean {
  const known = waitersOf(sent);
  return waitersOf(latest).some((claim, position) => !known[position] || compareRanks(claim, known[position]) < 0);
}

export class ClaimOutbox {
  private readonly links = new Map<string, PoolLink>();
  private serial = 0;

  constructor(private readonly sender: Pick<ClaimsMessage, 'dagId' | 'runId' | 'chain'>) {}

  put(latest: Claims, now: number): void {
    const { sent, sending = false, unsent, gatherUntil: until } = this.links.get(latest.pool) ?? {};
    const mayWait = latest.handedOn && sent && !asksForMore(latest, sent);
    const gatherUntil = !mayWait ? undefined : unsent ? until : now + GATHER_MS;
    this.links.set(latest.pool, { latest, sent, unsent: true, gatherUntil, sending, reminders: 0 });
  }

  /** What to send to the pool now, if anything. Call `delivered` when it has gone. */
  take(pool: string, now: number): OutgoingClaims | undefined {
    const link = this.links.get(pool);
    if (!link?.unsent || link.sending || link.gatherUntil !== undefined) return undefined;
    Object.assign(link, { sent: link.latest, unsent: false, sending: true, remindAt: undefined });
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

  /** Readies the reminders and the gathered news that are due, and names their pools. */
  remind(now: number): string[] {
    const due = [...this.links.values()].filter((link) => dueAt(link) <= now);
    for (const link of due) {
      if (!link.unsent) link.reminders++;
      Object.assign(link, { unsent: true, gatherUntil: undefined, remindAt: undefined });
    }
    return due.map(({ latest }) => latest.pool);
  }

  get nextReminder(): number {
    return Math.min(...[...this.links.values()].map(dueAt));
  }
}
