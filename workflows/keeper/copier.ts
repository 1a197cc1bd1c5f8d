import type { Loop } from '../loop.js';
import { system } from '../system.js';
import { copied, type Ledger } from '../../src/core/keeper/index.js';

/** The changes of one short run are copied together. The activity that starts runs makes a copy too. */
const GATHER_MS = 10_000;
const RETRY_MS = 60_000;

/** Has the ledger copied to the store soon after it has changed. */
export class Copier {
  private dueAt?: number;
  private isCopying = false;

  constructor(
    private readonly ledger: Ledger,
    private readonly loop: Loop,
  ) {}

  /** After the memo is published, since the activity reads that. */
  review(changed: boolean): void {
    const { ledger, loop } = this;
    if (ledger.provisional) return;
    if (changed) this.dueAt ??= Date.now() + (ledger.store === undefined && !this.isCopying ? 0 : GATHER_MS);
    if (this.dueAt === undefined || this.isCopying) return;
    if (this.dueAt > Date.now()) return loop.wakeBy(this.dueAt);
    this.dueAt = undefined;
    this.isCopying = true;
    const copying = system(ledger.project).copyLedger(ledger.dag.id);
    loop.track(
      copying.then((result) => {
        this.isCopying = false;
        copied(ledger, result, Date.now());
        if (result.failure !== undefined) this.dueAt = Date.now() + RETRY_MS;
      }),
    );
  }
}
