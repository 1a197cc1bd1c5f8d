import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { serverNow } from '../../base/clock.js';
import type { BackfillRequest } from '../../protocol/requests.js';
import type { IsoInterval } from '../../protocol/report.js';
import { toIso } from '../../timetable/intervals.js';
import { isAnswered, sendRequest } from './send-request.js';
import type { ClientContext } from '../../temporal/context.js';
import { resolveRange } from '../read/dates.js';
import { listDags, openDag, readLedger } from '../read/open-dag.js';
import type { BackfillOptions, BackfillReport, WaitOptions } from '../types/index.js';
import {
  apply,
  type Backfill,
  bounds,
  dateEntriesOf,
  describeSpan,
  endedCount,
  findBackfill,
  intersect,
  intervalOf,
  type Ledger,
  refuse,
  runsIn,
  shareOf,
  timeline,
} from '../../core/keeper/index.js';
import { leftOutOfBackfill } from '../read/out-of-bounds.js';
import { foreseeDownstream } from '../read/downstream.js';
import { checkParams, refuseIfTooDeep } from './trigger.js';
import { countKeptFailed, countShared } from '../read/backfill-counts.js';

const PREVIEWED = 10_000;
const POLL_MS = 250;
const POLICIES = ['none', 'failed', 'all'];

export const newBackfillId = (prefix: 'bf' | 'rr'): string => `${prefix}-${randomBytes(4).toString('hex')}`;

export function checkCount(flag: string, count: number | undefined): void {
  if (count !== undefined && !(Number.isInteger(count) && count > 0)) refuse(`${flag} must be a whole number from 1.`);
}

export async function backfill(ctx: ClientContext, dagId: string, options: BackfillOptions): Promise<BackfillReport> {
  const { from, to, reprocess = 'none', reverse = false, maxActive, intervalsPerRun, params, dryRun } = options;
  if (from === undefined || to === undefined) refuse('A backfill needs both --from and --to.');
  if (!POLICIES.includes(reprocess)) refuse(`"${reprocess}" is not a reprocess policy. Use ${POLICIES.join(', ')}.`);
  checkCount('--max-active', maxActive);
  checkCount('--intervals-per-run', intervalsPerRun);
  refuseIfTooDeep(params);
  const dag = await openDag(ctx, dagId);
  const { ledger } = dag;
  if (params !== undefined) await checkParams(ctx, dag, params);
  const id = newBackfillId('bf');
  const dates = resolveRange(ledger, { from, to }, 'new');
  const request: BackfillRequest = {
    type: 'backfill',
    backfillId: id,
    dates,
    reprocess,
    reverse,
    maxActive,
    intervalsPerRun,
    params,
  };
  const outOfBounds = leftOutOfBackfill(ledger, dates);
  if (outOfBounds && timeline(ledger, intersect(dates, bounds(ledger))).length === 0) {
    refuse(`No interval of "${dagId}" starts in that range. ${describeSpan(ledger, serverNow())}\n${outOfBounds}`);
  }
  if (!dryRun) {
    await sendRequest(ctx, ledger, request);
    return { ...reportOf(ledger, findBackfill(ledger, id)), outOfBounds };
  }

  apply(ledger, request, serverNow());
  const chosen = runsIn(ledger, dates).filter(({ run }) => run?.running ?? run?.demand?.backfills?.includes(id));
  const intervals: IsoInterval[] = [];
  for (const dateEntry of dateEntriesOf(ledger, chosen, reverse)) {
    if (intervals.push(toIso(intervalOf(ledger, dateEntry))) === PREVIEWED) break;
  }
  const redone = chosen.flatMap((entry) => (entry.run?.outcome ? { entry } : []));
  const foreseen = await foreseeDownstream(ctx, ledger, redone);
  const others = {
    keptFailed: countKeptFailed(ledger, dates),
    downstream: [...foreseen.downstream()],
    flagged: [...foreseen.flagged()],
  };
  return { ...reportOf(ledger, findBackfill(ledger, id)), id: '', state: 'dry_run', intervals, outOfBounds, ...others };
}

export async function backfills(ctx: ClientContext, dagId?: string): Promise<BackfillReport[]> {
  const dags = dagId === undefined ? await listDags(ctx) : [await openDag(ctx, dagId)];
  return dags
    .flatMap(({ ledger }) =>
      ledger.backfills.map((one) => ({ ...reportOf(ledger, one), shared: countShared(ledger, one) })),
    )
    .sort((a, b) => Date.parse(a.createdAt) - Date.parse(b.createdAt));
}

export async function waitForBackfill(
  ctx: ClientContext,
  dagId: string,
  id: string,
  { onProgress, signal }: WaitOptions<BackfillReport>,
): Promise<BackfillReport> {
  const opened = await openDag(ctx, dagId);
  while (!(await isAnswered(ctx, opened.ledger))) await sleep(POLL_MS, undefined, { signal });
  for (;;) {
    const ledger = await readLedger(ctx, dagId);
    const report = reportOf(ledger, findBackfill(ledger, id));
    onProgress?.(report);
    if (report.endedAt) return report;
    await sleep(POLL_MS, undefined, { signal });
  }
}

export async function cancelBackfill(ctx: ClientContext, dagId: string, backfillId: string): Promise<void> {
  await sendRequest(ctx, (await openDag(ctx, dagId)).ledger, { type: 'cancel_backfill', backfillId });
}

function reportOf(ledger: Ledger, backfill: Backfill): BackfillReport {
  const { id, reprocess, reverse, maxActive, total, kept, ended, leftToOthers = 0, cancelled, endedAt } = backfill;
  const running = ledger.active.reduce((sum, active) => sum + shareOf(active, id), 0);
  const intervalsPerRun = Math.min(backfill.intervalsPerRun ?? Infinity, ledger.dag.intervalsPerRun ?? 1);
  const verdict = ended.success === total ? 'success' : ended.failed > 0 ? 'failed' : 'cancelled';
  return {
    id,
    dagId: ledger.dag.id,
    state: cancelled ? 'cancelled' : endedAt === undefined ? 'running' : verdict,
    from: new Date(backfill.first).toISOString(),
    to: new Date(backfill.last).toISOString(),
    reprocess,
    reverse,
    ...(backfill.rerun && { rerun: true }),
    ...(intervalsPerRun > 1 && { intervalsPerRun }),
    maxActive,
    atOnce: Math.min(maxActive ?? Infinity, ledger.dag.maxActiveRuns),
    total,
    queued: total - endedCount(backfill) - running,
    running,
    succeeded: ended.success,
    failed: ended.failed,
    cancelled: ended.cancelled - leftToOthers,
    ...(leftToOthers > 0 && { leftToOthers }),
    kept,
    createdAt: new Date(backfill.createdAt).toISOString(),
    endedAt: endedAt === undefined ? undefined : new Date(endedAt).toISOString(),
  };
}
