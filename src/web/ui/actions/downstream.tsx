import { FLAG_REASONS } from '../../../protocol/flags.js';
import { PACE, useApi } from '../data/api.js';
import { formatCount, plural } from '../data/states.js';
import type { DagOverview, Downstream } from '../data/types.js';
import { DateSpan } from '../parts/time.js';

const LINES_SHOWN = 20;

/** One line for each DAG and fate, since a range may reach thousands of runs. */
function linesOf({ downstream = [], flagged = [] }: Downstream) {
  const lines = new Map<string, { dagId: string; fate: string; dates: string[] }>();
  const fates = [
    ...downstream.map((run) => ({ ...run, fate: 'will be repaired' })),
    ...flagged.map((run) => ({ ...run, fate: `will stay stale, because ${FLAG_REASONS[run.flagged]}` })),
  ];
  for (const { dagId, logicalDate, fate } of fates) {
    const key = `${dagId} ${fate}`;
    if (!lines.has(key)) lines.set(key, { dagId, fate, dates: [] });
    lines.get(key)!.dates.push(logicalDate);
  }
  return [...lines.values()].map((line) => ({ ...line, dates: line.dates.sort() }));
}

/** What a previewed action would mean for the runs that read its results. */
export function Readers({ of }: { of: Downstream | undefined }) {
  const lines = linesOf(of ?? {});
  const dags = useApi<DagOverview[]>(lines.length > 0 ? '/overview' : undefined, { pace: PACE.slow }).data;
  if (lines.length === 0) return null;
  return (
    <section className="preview readers" aria-label="Runs that read this">
      <strong>Runs that read this</strong>
      {lines.slice(0, LINES_SHOWN).map(({ dagId, fate, dates }) => {
        const zone = dags?.find((dag) => dag.dagId === dagId);
        return (
          <p key={`${dagId} ${fate}`}>
            {plural(dates.length, 'run')} of {dagId} {fate}
            {zone && (
              <span className="muted">
                {' '}
                (<DateSpan from={dates[0]!} to={dates.at(-1)} zone={zone} />)
              </span>
            )}
          </p>
        );
      })}
      {lines.length > LINES_SHOWN && <p className="muted">and {formatCount(lines.length - LINES_SHOWN)} more</p>}
    </section>
  );
}
