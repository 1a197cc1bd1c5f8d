// One asset's decisions: it numbers each event once, and holds it until every consumer has it.
import { type Message, parseMessage } from '../../protocol/messages.js';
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
  seq: number;
  /** Each has been given the events up to its `seq`. */
  consumers: { dagId: string; seq: number }[];
  outbox: EventsRequest['events'];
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
  return { format: FORMAT, project, name, source, seq: 0, consumers: [], outbox: [] };
}

export function announce({ state, seen }: AssetStart, event: AssetEvent): void {
  if (seen.includes(event.id)) return;
  if (seen.push(event.id) > REMEMBERED) seen.shift();
  state.last = event;
  state.seq++;
  if (state.consumers.length > 0) state.outbox.push({ seq: state.seq, event });
}

/** The ids that an asset knew once it had handled these signals. They are too many for its memo. */
export function seenAfter({ seen }: AssetStart, signals: Signal[]): string[] {
  const ids = signals.flatMap((signal) => {
    const message = parseMessage('asset', signal);
    return 'name' in message && message.name === 'announce' ? message.payload.id : [];
  });
  return [...new Set([...seen, ...ids])].slice(-REMEMBERED);
}

/** A consumer gets the events from its first deploy on. */
export function subscribe(state: AssetState, dagId: string): void {
  if (!state.consumers.some((consumer) => consumer.dagId === dagId)) state.consumers.push({ dagId, seq: state.seq });
}

export function takeMessage(asset: AssetStart, { name, payload }: Message<'asset'>): void {
  if (name === 'announce') announce(asset, payload);
  if (name === 'subscribe') subscribe(asset.state, payload);
}

export function nextDelivery(state: AssetState, dagId: string): EventsRequest | undefined {
  const given = state.consumers.find((consumer) => consumer.dagId === dagId)?.seq ?? Infinity;
  const events = state.outbox.filter(({ seq }) => seq > given).slice(0, EVENTS_AT_ONCE);
  return events.length > 0 ? { type: 'events', asset: state.name, source: state.source, events } : undefined;
}

/** `exists` is false if the DAG has been deleted. */
export function delivered(state: AssetState, dagId: string, { events }: EventsRequest, exists: boolean): void {
  const others = state.consumers.filter((consumer) => consumer.dagId !== dagId);
  state.consumers = exists ? [...others, { dagId, seq: events.at(-1)?.seq ?? 0 }] : others;
  const slowest = Math.min(...state.consumers.map(({ seq }) => seq));
  state.outbox = state.outbox.filter(({ seq }) => seq > slowest);
}
