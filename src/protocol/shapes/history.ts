import {
  anything,
  count,
  flag,
  listOf,
  object,
  oneOf,
  optional,
  type Shape,
  text,
  where,
  wholeFrom,
} from '../../base/shape.js';
import { ACTIONS, type Change, type ChangeMessage, type DagChange } from '../history.js';
import { migrate } from '../release.js';
import { isoTime } from './time.js';

/** Changes are sorted and filed by this text. */
const moment = where(isoTime, 'a time in UTC', (at) => /^[2-9]\d{3}-\d\d-\d\dT[\d:]{8}\.\d{3}Z$/.test(at));

const dagChange = object<DagChange>({
  dagId: text,
  action: oneOf('created', 'updated', 'unchanged', 'pruned'),
  version: text,
});

const change = object<Change>({
  id: text,
  at: moment,
  by: text,
  action: oneOf(...ACTIONS),
  dagId: optional(text),
  note: optional(text),
  logicalDate: optional(isoTime),
  from: optional(isoTime),
  to: optional(isoTime),
  count: optional(count),
  tasks: optional(listOf(text)),
  moreTasks: optional(count),
  as: optional(oneOf('success', 'failed')),
  reject: flag,
  backfillId: optional(text),
  asset: optional(text),
  olderThan: optional(text),
  build: optional(text),
  dags: optional(listOf(dagChange)),
});

const sealed = object<{ format: number; change: unknown }>({ format: wholeFrom(1), change: anything });

/** Gives it in today's format. One that is too new is a `NewerFormat`, and no mismatch. */
export const changeMessage: Shape<ChangeMessage> = (value) =>
  object<ChangeMessage>({ format: wholeFrom(1), change })(migrate('A change in the history', sealed(value), {}));
