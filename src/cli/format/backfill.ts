import type { BackfillReport } from '../../client/types/index.js';
import { formatIntervals } from './overview.js';
import { stateCell } from './run.js';
import { colors, count, indent, render, table } from './text.js';
import { fromNow, showDate, showDuration } from './time.js';
import type { Zoned } from '../../timetable/types.js';

const BAR_WIDTH = 24;
const PREVIEWED = 40;

export const endedIn = ({ succeeded, failed, cancelled }: BackfillReport): number => succeeded + failed + cancelled;

export function counts({ succeeded, failed, cancelled, leftToOthers = 0, running, queued }: BackfillReport): string {
  return Object.entries({ succeeded, failed, cancelled, 'left to other requests': leftToOthers, running, queued })
    .flatMap(([name, amount]) => (amount > 0 ? `${amount} ${name}` : []))
    .join(', ');
}

/** The time left assumes the pace that it has kept since `createdAt`. */
export function formatBar(backfill: BackfillReport, now: number): string {
  const { total } = backfill;
  const ended = endedIn(backfill);
  const filled = total === 0 ? BAR_WIDTH : Math.floor((ended / total) * BAR_WIDTH);
  const bar = colors.cyan('█'.repeat(filled)) + colors.dim('░'.repeat(BAR_WIDTH - filled));
  const left = ((now - Date.parse(backfill.createdAt)) / ended) * (total - ended);
  return `${bar} ${ended}/${total}  ${counts(backfill)}${ended > 0 && ended < total ? `, about ${showDuration(left)} left` : ''}`;
}

export function formatBackfill(backfill: BackfillReport, zone: Zoned): string {
  const { id, dagId, state, total, kept, intervals = [] } = backfill;
  const range = `from ${showDate(backfill.from, zone)} to ${showDate(backfill.to, zone)}`;
  const left =
    kept > 0 ? `\nLeft alone: ${count(kept, 'interval')} with a run already. To run those again, use --reprocess.` : '';
  const wide = backfill.intervalsPerRun ? `, up to ${backfill.intervalsPerRun} in a run` : '';
  if (total === 0) return `${dagId} has nothing to run ${range}.${left}`;
  if (state === 'dry_run') {
    const more = total > PREVIEWED ? `\n  and ${total - PREVIEWED} more` : '';
    const list = indent(formatIntervals(intervals.slice(0, PREVIEWED), zone));
    return `A backfill of ${dagId} would run ${count(total, 'interval')}${wide}:\n${list}${more}${left}`;
  }
  if (state === 'running')
    return `Backfill ${id} of ${dagId} is running ${count(total, 'interval')}${wide}, ${range}.${left}`;
  const hint = backfill.failed > 0 ? `\nList the failures with \`tempodag runs ${dagId} --state failed\`.` : '';
  return `Backfill ${id} of ${dagId}: ${render(stateCell(state))} (${counts(backfill)}).${left}${hint}`;
}

export function formatBackfills(backfills: BackfillReport[], zones: Map<string, Zoned>): string {
  if (backfills.length === 0) return 'There are no backfills.';
  return table(
    ['ID', 'DAG', 'FROM', 'TO', 'STATE', 'DONE', 'RUNS', 'CREATED'],
    backfills.map((backfill) => [
      backfill.id,
      backfill.dagId,
      ...[backfill.from, backfill.to].map((date) => showDate(date, zones.get(backfill.dagId) ?? 'UTC')),
      stateCell(backfill.state),
      `${endedIn(backfill)}/${backfill.total}`,
      counts(backfill),
      fromNow(backfill.createdAt),
    ]),
  );
}
