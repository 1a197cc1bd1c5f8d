import type { Json } from '../../base/json.js';
import { type Deployment, planOfRuns } from '../../protocol/deployment.js';
import type { Receipt } from '../../protocol/outbox.js';
import type { AssetEvent } from '../../protocol/report.js';
import {
  changesResults,
  type OrdersMessage,
  type Release,
  type RunIdentity,
  type RunOrder,
  type RunStart,
} from '../../protocol/run.js';
import type { CallbackRequest } from '../../protocol/work.js';
import type { HistoryPosition, PassName } from './state.js';
import type { CorrectionsMessage } from '../../protocol/corrections.js';

/** What a keeper does to the world. Each command may be carried out twice without harm. */
export type Command =
  /** With `onlyPause`, it is enough to learn that the Schedule is not paused. */
  | { type: 'check_schedule'; onlyPause: boolean }
  | { type: 'read_requests'; after: HistoryPosition }
  | { type: 'start'; passes: PassRequest[] }
  | { type: 'send_orders'; date: number; orders: RunOrder[] }
  | { type: 'cancel'; date: number }
  | { type: 'inspect'; runs: { date: number; pass: number }[] }
  | { type: 'look_up'; task: string; dates: number[] }
  /** Deliveries from the outbox. The result of each is `delivered`. */
  | ({ type: 'release' } & ReleaseDelivery)
  /** Or `delivered_many`. */
  | { type: 'release_many'; deliveries: ReleaseDelivery[] }
  /** Or `undeliverable`, if that DAG is not deployed. */
  | { type: 'tell_keeper'; receipt: Receipt; message: CorrectionsMessage }
  | { type: 'alert'; receipt: Receipt; request: CallbackRequest };

/** The waits of one run that have ended. */
export interface ReleaseDelivery {
  receipt: Receipt;
  releases: Release[];
}

export interface PassRequest {
  run: RunIdentity;
  orders: RunOrder[];
  /** Go on from the earlier pass's results and params. */
  keep: boolean;
  cancelled?: true;
  lends?: RunStart['lends'];
  /** As in `ActiveRun`. */
  regrouped?: true;
  paramsFrom?: PassName;
  params?: Json;
  assetEvents?: AssetEvent[];
}

/** A rerun or mark comes with the current Plan. */
export const ordersMessage = (orders: RunOrder[], deployment: Deployment): OrdersMessage => ({
  orders,
  plan: orders.some(changesResults) ? planOfRuns(deployment) : undefined,
});

/** Temporal refuses a timer of more than a hundred years. */
const LONGEST_SLEEP_MS = 365 * 86_400_000;

/** One round of decisions. */
export class Turn {
  readonly commands: Command[] = [];
  /** When to decide again if nothing happens. */
  wakeAt = Infinity;

  constructor(readonly now: number) {}

  /** Has the keeper decide again at `time`, if that is still to come. */
  wakeBy(time: number): void {
    if (time > this.now) this.wakeAt = Math.min(this.wakeAt, time, this.now + LONGEST_SLEEP_MS);
  }
}

/** How long to leave something that has not changed for `age`: soon at first, and then less often. */
export const pollDelay = (age: number, most: number): number => Math.min(most, Math.max(5_000, Math.round(age / 10)));
