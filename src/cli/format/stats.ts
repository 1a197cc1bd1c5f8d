import { seriesOf } from '../../client/series.js';
import type { DagSummary, RunStats } from '../../client/types/index.js';
import { stateCell } from './run.js';
import { table } from './text.js';
import { showDate, showDuration } from './time.js';

const COLUMNS = { durations: 4, metrics: 4 };

const took = (seconds: number | undefined) => (seconds === undefined ? undefined : showDuration(seconds * 1000));

export function formatStats(runs: RunStats[], dag: DagSummary): string {
  if (runs.length === 0) return 'No runs.';
  const all = seriesOf(runs);
  const [durations, metrics] = [all.durations.slice(0, COLUMNS.durations), all.metrics.slice(0, COLUMNS.metrics)];
  const head = [...durations.map(({ task }) => task), ...metrics.map(({ task, metric }) => `${task}.${metric}`)];
  const rows = runs.map(({ logicalDate, state, seconds }, at) => [
    showDate(logicalDate, dag),
    stateCell(state),
    took(seconds),
    ...durations.map(({ values }) => took(values[at])),
    ...metrics.map(({ values }) => values[at]),
  ]);
  const cut = all.durations.length + all.metrics.length > head.length;
  const rest = cut ? '\nThese are the slowest tasks and the first metrics. --json has them all.' : '';
  return table(['DATE', 'STATE', 'TOOK', ...head], rows) + rest;
}
