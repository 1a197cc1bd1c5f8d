import type { Duration } from 'luxon';
import { guard, type Branded } from './brand.js';
import type { Asset } from './resources.js';

/** `'90s'`, `'5m'`, `'1h30m'`, `'2 hours'`, ISO 8601, or a Luxon `Duration`. A day is 24 hours. */
export type DurationInput = string | Duration;

export interface CronOptions {
  /** Days in the DAG's zone, such as `'2024-12-25'`, that have no ticks. */
  except?: readonly string[];
}

export type Schedule = Branded<'schedule'> &
  (
    | { readonly kind: 'cron' | 'at'; readonly expression: string; readonly options: CronOptions }
    | { readonly kind: 'every'; readonly duration: DurationInput }
    | { readonly kind: 'onAssets'; readonly assets: readonly Asset[]; readonly options: { when?: 'all' | 'any' } }
  );

/** One run for each interval between two ticks, at its end. Intervals stay contiguous across `except` days. */
export function cron(expression: string, options: CronOptions = {}): Schedule {
  return { $tempodag: 'schedule', kind: 'cron', expression, options };
}

/** One run at each tick, with the tick as its logical date and an empty interval. */
export function at(expression: string, options: CronOptions = {}): Schedule {
  return { $tempodag: 'schedule', kind: 'at', expression, options };
}

/** Intervals of one length, in whole seconds, counted from the DAG's `start`. Clock changes do not move them. */
export function every(duration: DurationInput): Schedule {
  return { $tempodag: 'schedule', kind: 'every', duration };
}

/** One run when `all` of the assets (the default), or `any` of them, have been produced since the run before. */
export function onAssets(assets: readonly Asset[], options: { when?: 'all' | 'any' } = {}): Schedule {
  return { $tempodag: 'schedule', kind: 'onAssets', assets, options };
}

export const isSchedule = guard<Schedule>('schedule');
