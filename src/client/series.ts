import type { RunStats } from './types/index.js';

export interface Series {
  task: string;
  /** Absent if the values are the task's seconds. */
  metric?: string;
  /** One for each run. */
  values: (number | undefined)[];
}

const peakOf = ({ values }: Series) => values.reduce<number>((most, value = 0) => Math.max(most, value), 0);

/** Each task's durations, the slowest first, and each of its metrics. The command line and the charts both show these. */
export function seriesOf(runs: RunStats[]): { durations: Series[]; metrics: Series[] } {
  const found = new Map<string, Series>();
  for (const [position, { tasks }] of runs.entries()) {
    for (const [task, { seconds, metrics }] of Object.entries(tasks)) {
      for (const [metric, value] of [[undefined, seconds] as const, ...Object.entries(metrics)]) {
        if (value === undefined) continue;
        const key = JSON.stringify([task, metric]);
        const series = found.get(key) ?? { task, metric, values: runs.map(() => undefined) };
        found.set(key, series);
        series.values[position] = value;
      }
    }
  }
  const all = [...found.values()];
  return {
    durations: all.filter(({ metric }) => metric === undefined).sort((a, b) => peakOf(b) - peakOf(a)),
    metrics: all.filter(({ metric }) => metric !== undefined),
  };
}
