// All that a simulated system leaves open: how long things take, what goes wrong, and what tasks do.
import type { WorkRequest } from '../../protocol/work.js';
import type { Settlement } from '../../core/run/index.js';
import type { ExternalCall, Returned } from '../../protocol/external.js';

/** A `signal` or its reply passing through Temporal, or a worker taking up one of the others. */
export type Delay = 'signal' | 'workflow_task' | 'activity' | 'work';

export type Mishap =
  /** Temporal delivers a signal again, having lost track of the first time. */
  | 'signal_repeated'
  /** One of our own activities times out, having done nothing. */
  | 'activity_lost'
  /** It does its work, and times out all the same. */
  | 'result_lost'
  /** Its worker freezes, so it times out, and does its work afterwards. */
  | 'activity_late'
  /** Temporal fails the call that starts one pass, before or after starting it. */
  | 'start_failed'
  /** The workflow's history has grown long, so it continues as new when it can. */
  | 'history_long'
  /** Someone terminates the workflow while its messages or activities are on their way. */
  | 'cut_short';

export interface Conditions {
  /** In milliseconds. Each message has its own, so one can overtake another. */
  delay(of: Delay): number;
  happens(mishap: Mishap, workflowId: string): boolean;
  /** How a piece of user code ends if nothing stops it, and after how many milliseconds. */
  perform(request: WorkRequest, now: number): { settlement: Settlement; duration: number };
  /** The same, for a call to another application. */
  answer(call: ExternalCall): { returned: Returned; duration: number };
}
