import {
  boolean,
  count,
  flag,
  json,
  listOf,
  object,
  oneOf,
  optional,
  recordOf,
  text,
  variants,
} from '../../base/shape.js';
import type { MarkOrder } from '../mark.js';
import type { AssetEvent, Decision } from '../report.js';
import type {
  OrdersMessage,
  Reading,
  Release,
  RunOrder,
  RunProgress,
  Selection,
  WaitingApproval,
  Watch,
} from '../run.js';
import { plan } from './plan.js';
import { duration, interval, isoInterval, isoTime, time } from './time.js';

export const decision = object<Decision>({
  action: oneOf('marked', 'approved', 'rejected'),
  by: text,
  at: text,
  note: optional(text),
});

export const selection = object<Selection>({
  tasks: listOf(text),
  failed: boolean,
  descendants: boolean,
  ancestors: boolean,
  stale: optional(listOf(text)),
});

export const assetEvent = object<AssetEvent>({
  id: text,
  asset: text,
  at: isoTime,
  interval: isoInterval,
  producer: optional(object({ dagId: text, runId: text, taskId: text })),
  data: optional(json),
});

export const markedTasks = {
  tasks: listOf(text),
  output: optional(object<NonNullable<MarkOrder['output']>>({ json: optional(json) })),
  fills: flag,
};
export const markedAs = { as: oneOf('success', 'failed'), decision };

const order = variants<RunOrder, 'type'>('type', {
  rerun: {
    seq: count,
    rerun: count,
    selection,
    reason: optional(oneOf('repair', 'restate')),
    lag: optional(duration),
    backfillId: optional(text),
  },
  resume: { seq: count },
  mark: { seq: count, ...markedTasks, ...markedAs },
  track: { seq: count, tasks: listOf(text) },
});

export const orders = object<OrdersMessage>({
  orders: listOf(order),
  plan: optional(plan),
  ahead: optional(object({ type: oneOf('mark'), ...markedTasks, ...markedAs })),
});

export const progress = object<RunProgress>({
  logicalDate: time,
  intervals: optional(count),
  pass: count,
  serial: count,
  rerun: count,
  applied: count,
  tasks: recordOf(oneOf('success', 'skipped', 'failed')),
  stalled: boolean,
  stalledOn: optional(listOf(text)),
  idle: flag,
  lent: optional(oneOf('out', 'wanted')),
  writes: optional(recordOf(count)),
  reading: optional(
    object<Reading>({
      stamps: recordOf(count),
      guards: optional(listOf(oneOf('marked', 'params', 'format_1', 'expired'))),
      keyed: optional(listOf(text)),
      behind: optional(object({ cause: oneOf('only', 'key'), spared: listOf(text) })),
    }),
  ),
  approvals: optional(listOf(object<WaitingApproval>({ task: text, message: optional(text) }))),
  warned: optional(oneOf(true)),
  outcome: optional(oneOf('success', 'failed', 'cancelled')),
  reset: optional(text),
});

export const awaits = variants<Watch['awaits'], 'kind'>('kind', {
  cover: { interval, task: optional(text), lookback: optional(duration), bounded: flag },
  previous: { logicalDate: time, task: text, before: time, strict: flag },
  past: { logicalDate: time, task: text },
});

export const release = object<Release>({
  token: text,
  failure: optional(text),
  stamp: optional(count),
  found: optional(object({ logicalDate: time, runId: text, rerun: count })),
});
