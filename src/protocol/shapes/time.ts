import { number, object, type Shape, text, where } from '../../base/shape.js';
import type { Interval, IsoInterval } from '../../timetable/types.js';

/** Some 30,000 years, so that a time plus a duration is still a date. */
const FARTHEST = 1e15;

export const time = where(number, 'a time in epoch milliseconds', (value) => Math.abs(value) <= FARTHEST);
export const duration = where(number, 'a duration in milliseconds', (value) => value >= 0);
export const isoTime = where(text, 'an ISO 8601 time', (value) => Math.abs(Date.parse(value)) <= FARTHEST);

export const interval: Shape<Interval> = object({ start: time, end: time });
export const isoInterval: Shape<IsoInterval> = object({ start: isoTime, end: isoTime });

/** An open end of a range is the first or last time that a date can hold. */
export const bound = where(number, 'a time in epoch milliseconds', (value) => Math.abs(value) <= 8.64e15);
