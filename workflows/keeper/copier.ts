import { locallyFirst } from '../local.js';
import type { Loop } from '../loop.js';
import { system } from '../system.js';
import { choreTime, copied, type Ledger, memoOf, worthCopying } from '../../src/core/keeper/index.js';

const BETWEEN_COPIES_MS = 10_000;
const RETRY_MS = 60_000;
/** In characters. A larger ledger is not handed to the activity, which reads it from the memo. */
const LARGEST_GIVEN = 24_000;

/** Has the ledger copied to the store soon after it has changed: as a chore, or once the keeper has nothing else to do. */
export class Copier {
  private dueAt?: number;
  private lastAt = 0;
  private isCopying = false;
  /** A store that has been slow or away would hold up a workflow task at each copy. */
  private trustsStore = true;
  /** Each execution starts with none, since the one before may have ended with a copy still due. */
  private text = '';

  constructor(
    private readonly ledger: Ledger,
    private readonly loop: Loop,
  ) {}

  /** After the memo is published, since the activity may read that. Gives the time by which to review again. */
  review(memoChanged: boolean): number {
    const { ledger, loop } = this;
    if (ledger.provisional) return Infinity;
    if (memoChanged) this.noteChange();
    if (this.dueAt === undefined || this.isCopying) return Infinity;
    // A local activity runs before its workflow task is recorded, so the copy must show no command that may yet be lost.
    const isLocal = loop.pendingCalls === 0 && this.trustsStore && this.text.length <= LARGEST_GIVEN;
    const isEarly = isLocal && ledger.active.length === 0 && Date.now() >= this.lastAt + BETWEEN_COPIES_MS;
    if (this.dueAt > Date.now() && !isEarly) return this.dueAt;
    loop.track(this.copy(isLocal));
    return Infinity;
  }

  private noteChange(): void {
    const { ledger } = this;
    const text = JSON.stringify(worthCopying(ledger));
    if (text === this.text) return;
    this.text = text;
    this.dueAt ??= ledger.store === undefined && !this.isCopying ? Date.now() : choreTime(ledger, Date.now());
  }

  private async copy(isLocal: boolean): Promise<void> {
    const { ledger } = this;
    this.dueAt = undefined;
    this.lastAt = Date.now();
    this.isCopying = true;
    const fromMemo = () => system(ledger.project).copyLedger(ledger.dag.id);
    const instead = () => {
      this.trustsStore = false;
      return fromMemo();
    };
    const result = await (isLocal ? locallyFirst('copyLedger', [ledger.dag.id, memoOf(ledger)], instead) : fromMemo());
    this.isCopying = false;
    copied(ledger, result, Date.now());
    if (result.failure === undefined) return;
    this.trustsStore = false;
    this.dueAt = Date.now() + RETRY_MS;
  }
}
