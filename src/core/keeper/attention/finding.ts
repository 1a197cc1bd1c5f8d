import type { AttentionAction, AttentionKind } from '../../../protocol/attention.js';
import type { Entry, Ledger } from '../state.js';

/** A DAG as it is listed. Only its Schedule knows of a pause. */
export interface KnownDag {
  ledger: Ledger;
  paused: boolean;
}

/** Something that needs a person, at the dates of one DAG where its cause lies. */
export interface Finding {
  kind: AttentionKind;
  ledger: Ledger;
  /** In order. None if it is about the whole DAG. */
  entries: Entry[];
  task?: string;
  message: string;
  action?: AttentionAction['type'];
}
