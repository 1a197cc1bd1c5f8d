import { defineQuery, setHandler, upsertMemo, workflowInfo } from '@temporalio/workflow';
import { bounded, STATE_QUERY, type Unreadable } from '../src/protocol/memo.js';
import { MEMO_KEY } from '../src/protocol/run.js';

/** A replay compares commands and not their payloads, so it need not write each old state to the store again. */
const REPLAYED: Unreadable = { unreadable: 'It was not written.' };

/** Publishes a service's state. The workflow never reads its own memo, which may be `Unreadable`. */
export class ServiceMemo {
  private published?: string;

  constructor(private readonly read: () => unknown) {
    setHandler(defineQuery(STATE_QUERY), read);
  }

  /** False if the state is as it was last published. */
  publish(): boolean {
    const state = this.read();
    const text = JSON.stringify(state);
    if (text === this.published) return false;
    this.published = text;
    upsertMemo({ [MEMO_KEY]: workflowInfo().unsafe.isReplaying ? REPLAYED : bounded(state) });
    return true;
  }
}
