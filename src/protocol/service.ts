// Keepers, pools and assets are services: each keeps its state in its memo, and is started again if ended.

export interface Signal {
  name: string;
  payload: unknown;
}

/** It means nothing, and so only gives the workflow a workflow task. */
export const WAKE_SIGNAL = 'wake';

/** What a service's first argument has beside its own fields. */
export interface Revival {
  /** Signals that its predecessor accepted but never handled. Present, if empty, whenever it had one. */
  backlog?: Signal[];
}
