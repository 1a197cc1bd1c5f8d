// One asset's decisions: it numbers each event once, and holds it until every consumer has it.
import { type Message, parseMessage } from '../../protocol/messages.js';
import {
  acknowledge,
  emptyOutbox,
  forgetReceiver,
  type Outbox,
  postToSubscribers,
  type Receipt,
  receiptOf,
  subscribe,
  takeDeliveries,
} from '../../protocol/outbox.js';
import type { EventsRequest } from '../../protocol/requests.js';
import { FORMAT } from '../../protocol/release.js';
import type { AssetEvent } from '../../protocol/report.js';
import type { Revival, Signal } from '../../protocol/service.js';

/** Stored in Temporal, so a change needs a step in `migrate.ts`. */
export interface AssetState {
  format: number;
  project: string;
  name: string;
  /** Tells this numbering from that of an earlier workflow for the same asset. */
  source: string;
  /** Its subscribers are the DAGs that consume the asset. */
  outbox: Outbox<AssetEvent>;
  last?: AssetEvent;
}

export interface AssetStart extends Revival {
  state: AssetState;
  /** The ids of the latest events. */
  seen: string[];
}

export const ASSET_SIGNALS = { announce: 'announce', subscribe: 'subscribe' } as const;

/** A repeat is an activity's retry or a script's, and comes long before this many other events. */
const REMEMBERED = 2_000;
const EVENTS_AT_ONCE = 100;

export function createAsset(project: string, name: string, source: string): AssetState {
  return { format: FORMAT, project, name, source, outbox: emptyOutbox() };
}

export function announce({ state, seen }: AssetStart, event: AssetEvent): void {
  if (seen.includes(event.id)) return;
  if (seen.push(event.id) > REMEMBERED) seen.shift();
  state.last = event;
  postToSubscribers(state.outbox, event);
}

/** The ids that an asset knew once it had handled these signals. They are too many for its memo. */
export function seenAfter({ seen }: AssetStart, signals: Signal[]): string[] {
  const ids = signals.flatMap((signal) => {
    const message = parseMessage('asset', signal);
    return 'name' in message && message.name === 'announce' ? message.payload.id : [];
  });
  return [...new Set([...seen, ...ids])].slice(-REMEMBERED);
}

export function takeMessage(asset: AssetStart, { name, payload }: Message<'asset'>): void {
  if (name === 'announce') announce(asset, payload);
  if (name === 'subscribe') subscribe(asset.state.outbox, payload);
}

/** The requests to send now. Answer each with `delivered`. */
export function nextDeliveries({ name, source, outbox }: AssetState): { receipt: Receipt; request: EventsRequest }[] {
  return takeDeliveries(outbox, EVENTS_AT_ONCE).map((delivery) => {
    const events = delivery.letters.map(({ seq, item }) => ({ seq, event: item }));
    return { receipt: receiptOf(delivery), request: { type: 'events', asset: name, source, events } };
  });
}

/** `exists` is false if the DAG has been deleted. */
export function delivered({ outbox }: AssetState, receipt: Receipt, exists: boolean): void {
  if (exists) acknowledge(outbox, receipt);
  else forgetReceiver(outbox, receipt.to);
}
