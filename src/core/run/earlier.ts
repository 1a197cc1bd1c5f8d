// A rerun that reaches an open run rewrites its pass in place, so what it replaces is kept to be read later.
import { LIMITS } from '../../base/limits.js';
import { pack, type RunRecord } from './packing.js';
import type { PassState } from './state.js';

/** Call it before the rerun changes anything. The oldest give way when there is no room. */
export function keepReplaced(pass: PassState, now: number): void {
  const { plan, tasks } = pack(pass);
  const text = JSON.stringify({ plan, tasks });
  if (text.length > LIMITS.replacedPassesBytes) return;
  const kept = [...(pass.replaced ?? []), { rerun: pass.run.rerun, at: now, text }];
  let bytes = kept.reduce((sum, one) => sum + one.text.length, 0);
  while (bytes > LIMITS.replacedPassesBytes) bytes -= kept.shift()!.text.length;
  pass.replaced = kept;
}

/** The record as it stood when `rerun` gave way to the next. Undefined if that was not kept. */
export function recordBefore(record: RunRecord, rerun: number): RunRecord | undefined {
  const replaced = record.replaced?.find((one) => one.rerun === rerun);
  if (!replaced) return undefined;
  const { halt, marked, outcome, endedAt, error, ...lasting } = record;
  const then = JSON.parse(replaced.text) as Pick<RunRecord, 'plan' | 'tasks'>;
  return { ...lasting, ...then, run: { ...record.run, rerun }, replacedAt: replaced.at, jobs: {}, calls: {} };
}
