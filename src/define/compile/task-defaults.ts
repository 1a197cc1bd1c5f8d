import type { TaskCallback } from '../../protocol/plan.js';
import type { Options } from './options.js';
import * as read from './readers.js';

const CALLBACKS = ['onFailure', 'onRetry'] as const;

/** What `defaults` takes beside a policy. */
export const TASK_DEFAULTS = [...CALLBACKS, 'dependsOnPast'];

export interface TaskDefaults {
  callbacks: TaskCallback[];
  dependsOnPast: boolean;
}

export function checkHasPast(timeScheduled: boolean, { report }: Options, name: string): void {
  if (timeScheduled) return;
  report(
    `\`${name}\` needs a previous interval, and this DAG has no time schedule.`,
    'Remove it, or give the DAG a cron or every() schedule.',
  );
}

export function readTaskDefaults(defaults: Options, timeScheduled: boolean): TaskDefaults {
  const dependsOnPast = defaults.read('dependsOnPast', read.flag) ?? false;
  if (dependsOnPast) checkHasPast(timeScheduled, defaults, 'defaults.dependsOnPast');
  return { callbacks: CALLBACKS.filter((name) => defaults.read(name, read.callback)), dependsOnPast };
}
