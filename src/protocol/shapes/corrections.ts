import { boolean, flag, listOf, number, object, optional, text, where } from '../../base/shape.js';
import type { Interval } from '../../timetable/types.js';
import type { CorrectionsMessage, Notice, Span, Unsettled } from '../corrections.js';
import { bound, duration } from './time.js';

const times = { start: bound, end: bound };

const spans = listOf(
  object<Span>({
    ...times,
    moments: object<Interval>(times),
    of: listOf(text),
    lag: optional(duration),
    flagged: flag,
    deleted: flag,
  }),
);

export const corrections = object<CorrectionsMessage>({
  from: where(text, "a DAG's id", (id) => /^[\w.-]{1,200}$/.test(id)),
  notices: optional(listOf(object<Notice>({ stamp: number, changed: spans, asks: flag }))),
  unsettled: optional(object<Unsettled>({ busy: spans, unmet: spans, stale: spans, restating: spans })),
  reads: optional(boolean),
  heard: optional(number),
});
