import {
  boolean,
  count,
  json,
  listOf,
  object,
  oneOf,
  optional,
  text,
  type Variants,
  where,
  wholeFrom,
} from '../../base/shape.js';
import type { Dates, Request, TriggerRequest } from '../requests.js';
import { deployment } from './plan.js';
import { assetEvent, markedAs, markedTasks, selection } from './run.js';
import { bound, time } from './time.js';

const dates = object<Dates>({ from: bound, to: bound });

const hash = where(text, 'a short hash', (value) => value.length <= 16);
const once = object<NonNullable<TriggerRequest['once']>>({ id: hash, params: optional(hash), date: optional(time) });

/** The fields of each kind of request. */
export const REQUESTS: Variants<Request, 'type'> = {
  deploy: { deployment },
  nudge: { expect: optional(time) },
  track: { tasks: listOf(text) },
  trigger: { date: optional(time), moment: time, params: optional(json), once: optional(once) },
  cancel_trigger: { id: hash },
  rerun: {
    dates: listOf(dates),
    selection,
    backfillId: optional(text),
    maxActive: optional(wholeFrom(1)),
  },
  mark: { dates: listOf(dates), mark: object(markedAs), ...markedTasks },
  cancel: { date: time },
  backfill: {
    backfillId: text,
    dates,
    reprocess: oneOf('none', 'failed', 'all'),
    reverse: boolean,
    maxActive: optional(wholeFrom(1)),
    intervalsPerRun: optional(wholeFrom(1)),
    params: optional(json),
  },
  cancel_backfill: { backfillId: text },
  warn: { message: text },
  alert: {
    id: text,
    undelivered: optional(
      object({
        date: time,
        callback: text,
        task: optional(text),
        since: time,
        attempts: count,
        error: text,
        retryAt: optional(time),
      }),
    ),
  },
  tick: { cause: oneOf('live', 'late', 'backfill', 'trigger'), time },
  events: { asset: text, source: text, events: listOf(object({ seq: count, event: assetEvent })) },
};
