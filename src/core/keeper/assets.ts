import type { AssetEvent } from '../../protocol/report.js';
import type { Interval } from '../../timetable/types.js';
import type { Turn } from './commands.js';
import { enqueue, queuedEntries } from './demand.js';
import { freeInstant } from './operator.js';
import { pauseState, schedulePauseCheck } from './pause.js';
import type { EventsRequest } from '../../protocol/requests.js';
import { type Ledger, wasRetiredAt } from './state.js';
import { bounds } from './timeline.js';

export function receiveEvents(ledger: Ledger, { asset, source, events }: EventsRequest): void {
  const last = ledger.deliveries.find((delivery) => delivery.asset === asset);
  const seen = last?.source === source ? last.seq : 0;
  const seq = Math.max(seen, ...events.map((numbered) => numbered.seq));
  ledger.deliveries = [...ledger.deliveries.filter((delivery) => delivery !== last), { asset, source, seq }];
  if (!ledger.dag.onAssets?.assets.includes(asset)) return;
  const { from, to } = bounds(ledger);
  for (const { seq, event } of events) {
    const at = Date.parse(event.at);
    if (seq > seen && at >= from && at < to && !wasRetiredAt(ledger, at)) ledger.events.push(event);
  }
}

/** The assets that must still be produced before a run starts; under `any`, one of them will do. */
export function awaitedAssets({ dag, events }: Ledger): string[] {
  if (!dag.onAssets || (dag.onAssets.when === 'any' && events.length > 0)) return [];
  return dag.onAssets.assets.filter((name) => !events.some(({ asset }) => asset === name));
}

/** Events wait until a run can start at once, and that run then takes all of them. */
export function consumeEvents(ledger: Ledger, turn: Turn): void {
  if (ledger.events.length === 0 || awaitedAssets(ledger).length > 0) return;
  if (ledger.active.filter(({ lent }) => !lent).length >= ledger.dag.maxActiveRuns) return;
  if (queuedEntries(ledger).some(({ run }) => run?.demand?.assetEvents)) return;
  if (pauseState(ledger, turn.now) !== 'running') return schedulePauseCheck(ledger, turn);
  const assetEvents = ledger.events.splice(0);
  const { logicalDate, interval } = runOfEvents(assetEvents);
  enqueue(ledger, { ...freeInstant(ledger, logicalDate), interval }, 'asset', { scheduled: true, assetEvents });
}

/** The run that one or more events start: its date is the moment of the latest, and its interval spans theirs. */
export function runOfEvents(events: AssetEvent[]): { logicalDate: number; interval: Interval } {
  const extreme = (pick: typeof Math.min, times: string[]) => times.map(Date.parse).reduce((a, b) => pick(a, b));
  const moments = events.map(({ at }) => at);
  const edges = events.flatMap(({ interval }) => [interval.start, interval.end]);
  const interval = { start: extreme(Math.min, edges), end: extreme(Math.max, edges) };
  return { logicalDate: extreme(Math.max, moments), interval };
}
