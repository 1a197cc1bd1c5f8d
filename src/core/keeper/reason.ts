import type { RunReason } from '../../protocol/report.js';
import type { DateStatus } from './state.js';
import { reasonOfOrder } from '../../protocol/run.js';

/** Why a queued run's pass starts. Of several who asked, the one that wanted the most is named. */
export function reasonOf({ kind, demand = {} }: DateStatus, pass: number): RunReason {
  if (demand.triggered) return 'manual';
  if (demand.scheduled) return kind === 'asset' ? 'asset' : 'scheduled';
  if (demand.backfills?.length) return 'backfill';
  if (pass === 0) return kind;
  const reasons = (demand.orders ?? []).flatMap((order) => (order.type === 'rerun' ? reasonOfOrder(order) : []));
  return (['rerun', 'restate', 'repair'] as const).find((reason) => reasons.includes(reason)) ?? 'rerun';
}
