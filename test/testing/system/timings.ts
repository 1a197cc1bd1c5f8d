// The schedules that DAGs are given, each with its ticks worked out by hand.
import { every } from '../../../src/index.js';

export const SECOND = 1_000;
export const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

/** Clocks in New York go forward at this moment, and most of the schedules tick. Worlds begin just before it. */
export const TICK = Date.parse('2024-03-10T07:00Z');

const evenly = (first: number, period: number) => Array.from({ length: 60 }, (_, count) => first + count * period);

export const TIMINGS = [
  { schedule: '*/5 * * * *', timezone: 'UTC', ticks: evenly(TICK - 15 * MINUTE, 5 * MINUTE) },
  { schedule: '*/10 * * * *', timezone: 'Asia/Kathmandu', ticks: evenly(TICK - 25 * MINUTE, 10 * MINUTE) },
  { schedule: every('10m'), timezone: 'UTC', ticks: evenly(TICK - 20 * MINUTE, 10 * MINUTE) },
  { schedule: '@hourly', timezone: 'America/New_York', ticks: evenly(TICK - 3 * HOUR, HOUR) },
  { schedule: '30 12 * * *', timezone: 'Asia/Kolkata', ticks: evenly(TICK - 2 * DAY, DAY) },
  {
    schedule: '0 3 * * *',
    timezone: 'America/New_York',
    ticks: [TICK - 47 * HOUR, TICK - 23 * HOUR, ...evenly(TICK, DAY)],
  },
];

export type Timing = (typeof TIMINGS)[number];

/** The timings that a deploy may change to, which are fine enough to tick soon. */
export const FREQUENT = TIMINGS.slice(0, 4);
