import { setTimeout as sleep } from 'node:timers/promises';
import { TempodagError } from '../../base/errors.js';
import { readFormat1Log, readLog } from '../../store/logs.js';
import type { ClientContext } from '../../temporal/context.js';
import { askRun } from '../../temporal/run-reader.js';
import { checkSameStore } from './same-store.js';
import type { LogOptions } from '../types/index.js';
import type { Answer } from '../../core/run/index.js';

const FOLLOW_MS = 400;
const UNREAD = { rerun: -1, format1: 0, own: 0 };

async function locate({ temporal }: ClientContext, runId: string, task: string, rerun?: number) {
  const logs = await askRun(temporal, { runId, rerun }, 'logs', task);
  if (logs) {
    // One execution may hold several reruns.
    const attempts = logs.attempts.filter((one) => one.rerun <= (rerun ?? Infinity));
    return { ...logs, attempts, ended: logs.ended || attempts.length < logs.attempts.length };
  }
  const what = rerun === undefined ? 'run' : `rerun ${rerun} of`;
  throw new TempodagError('not_found', `There is no ${what} ${runId}: it has not started, or its record is gone.`);
}

function attemptToRead({ attempts, ended }: Answer<'logs'>, task: string, options: LogOptions): number {
  const { attempt, follow } = options;
  const made = attempts.length;
  // A task that is to be tried again is followed from its next attempt.
  if (attempt === undefined) return Math.max(1, follow && !ended && attempts.at(-1)?.ended ? made + 1 : made);
  if (Number.isInteger(attempt) && attempt >= 1 && (attempt <= made || (follow && !ended))) return attempt;
  const has = made === 0 ? 'It has not run.' : made === 1 ? 'It has only attempt 1.' : `It has attempts 1 to ${made}.`;
  throw new TempodagError('not_found', `"${task}" has no attempt ${attempt}. ${has}`);
}

/** Yields an attempt's log in pieces. With `follow` and no `attempt`, it goes on through retries until the task ends. */
export async function* readLogs(
  ctx: ClientContext,
  runId: string,
  task: string,
  options: LogOptions = {},
): AsyncIterable<string> {
  const { rerun, follow, signal } = options;
  let logs = await locate(ctx, runId, task, rerun);
  let attempt = attemptToRead(logs, task, options);
  let position = UNREAD;
  let checked = false;
  while (!signal?.aborted) {
    // The state was read before the log, so an attempt that had ended by then has nothing more to write.
    const current = logs.attempts[attempt - 1];
    if (current) {
      const from = position.rerun === current.rerun ? position : UNREAD;
      const ref = { ...logs.place, rerun: current.rerun, attempt };
      // What format 1 left for a later attempt is another namespace's. Frozen code answers without the field.
      const beganInFormat1 = current.rerun < (logs.firstFormat2Rerun ?? Infinity);
      const start = beganInFormat1 ? await readFormat1Log(ctx.store, ref, from.format1) : { text: '', cursor: 0 };
      const rest = await readLog(ctx.store, ref, from.own);
      position = { rerun: current.rerun, format1: start.cursor, own: rest.cursor };
      if (start.text || rest.text) yield start.text + rest.text;
      else if (!checked) await checkSameStore(ctx, ref.dagId);
      checked = true;
    }
    if (!follow || (current?.ended && options.attempt !== undefined)) return;
    if (current?.ended && attempt < logs.attempts.length) {
      attempt++;
      position = UNREAD;
      continue;
    }
    if (logs.ended) return;
    await sleep(FOLLOW_MS);
    logs = await locate(ctx, runId, task, rerun);
  }
}
