import { format } from 'node:util';
import { idOfRun, reasonOfRun } from '../protocol/run.js';
import type { AttemptRequest, InstanceRequest } from '../protocol/work.js';
import { toDateTime } from '../timetable/date-time.js';
import type { Context, Log } from '../define/spec/context.js';
import type { Execution } from './execution.js';

function logOf(execution: Execution): Log {
  const writer =
    (prefix: string) =>
    (...parts: unknown[]) =>
      execution.write(`${prefix}${format(...parts)}\n`, 'log');
  return Object.assign(writer(''), { info: writer(''), warn: writer('warning: '), error: writer('error: ') });
}

/** Makes the function that gives each instance of a request its context. */
export function contextMaker({ run, taskId, parents, assetEvents }: AttemptRequest) {
  const inZone = (time: number) => toDateTime(time, run);
  const [start, end, logicalDate] = [inZone(run.interval.start), inZone(run.interval.end), inZone(run.logicalDate)];
  const id = idOfRun(run);

  return (
    instance: InstanceRequest,
    own: Pick<Context, 'inputs' | 'progress' | 'saveProgress' | 'metric' | 'warn' | 'unchanged'>,
    execution: Execution,
    useKey: () => string,
  ): Context => ({
    interval: { start, end },
    logicalDate,
    dagId: run.dagId,
    runId: id,
    taskId,
    attempt: instance.attempt,
    rerun: run.rerun,
    reason: reasonOfRun(run),
    index: instance.item?.index,
    parents: { ...parents, ...instance.item?.parents },
    assetEvents: assetEvents ? structuredClone(assetEvents) : [],
    log: logOf(execution),
    signal: execution.signal,
    get idempotencyKey() {
      return useKey();
    },
    // Last, since V8 makes a new hidden class for each object that adds fields after a spread.
    ...own,
  });
}
