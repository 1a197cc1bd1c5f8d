import type { GridColumn, UnrunDates } from '../../../client/types/index.js';

/** A run, or a stretch of dates that never ran. */
export type Column = { from: string; to: string; count: number; run?: GridColumn };

/** A range that ends here holds every date of the run, also of a wide one. */
const lastMomentOf = ({ logicalDate, interval, intervals }: GridColumn): string =>
  intervals ? new Date(Date.parse(interval.end) - 1000).toISOString() : logicalDate;

/** The runs with the stretches among and after them, oldest first. `isOldest` says that no run comes before these. */
export function columnsOf(runs: GridColumn[], unrun: UnrunDates[], isOldest: boolean): Column[] {
  const start = isOldest || !runs[0] ? -Infinity : Date.parse(runs[0].logicalDate);
  return [
    ...runs.map((run) => ({ from: run.logicalDate, to: lastMomentOf(run), count: run.intervals ?? 1, run })),
    ...unrun.filter(({ from }) => Date.parse(from) > start),
  ].sort((a, b) => Date.parse(a.from) - Date.parse(b.from));
}

/** The first and last logical date of what is chosen. */
export interface Chosen {
  from: string;
  to: string;
}

export const isChosen = (column: Column, chosen: Chosen | undefined): boolean =>
  chosen !== undefined && column.from >= chosen.from && column.from <= chosen.to;

/** A column outside the range widens it to there, and one inside clears it. */
export function choose(column: Column, chosen: Chosen | undefined): Chosen | undefined {
  if (isChosen(column, chosen)) return undefined;
  const dates = [column.from, column.to, ...(chosen ? [chosen.from, chosen.to] : [])].sort();
  return { from: dates[0]!, to: dates.at(-1)! };
}
