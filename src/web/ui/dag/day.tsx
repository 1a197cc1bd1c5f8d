import { History, RotateCw } from 'lucide-react';
import { useEffect, useRef } from 'react';
import { BackfillDialog, canBackfill } from '../actions/backfill.js';
import { Opener } from '../actions/dialog.js';
import { Repair } from '../actions/repair.js';
import { RerunDatesDialog } from '../actions/rerun-dates.js';
import { useApi } from '../data/api.js';
import { dagPath, runPath, withQuery } from '../data/paths.js';
import { type Counts, describeCounts, totalOf } from '../data/states.js';
import type { DagDetail, UnrunDates } from '../data/types.js';

/** What can be done with one day of the calendar. It takes the focus, and Escape gives that back. */
export function DayActions({
  dag,
  day,
  counts,
  stale = 0,
  onClose,
}: {
  dag: DagDetail;
  day: string;
  counts: Counts;
  stale?: number;
  onClose: () => void;
}) {
  const { dagId } = dag;
  const { missing = 0, failed = 0, cancelled = 0 } = counts;
  const runs = totalOf(counts) - missing;
  // Today's intervals have not all ended, so a backfill of the bare day would be refused.
  const unrun = useApi<UnrunDates[]>(missing > 0 ? withQuery('/unrun', { dagId, date: day }) : undefined).data ?? [];
  const gap = unrun[0] && { from: unrun[0].from, to: unrun.at(-1)!.to };
  const bar = useRef<HTMLDivElement>(null);
  const cell = useRef(document.activeElement as HTMLElement | null);
  useEffect(() => bar.current?.focus({ preventScroll: true }), []);
  const close = () => {
    cell.current?.focus();
    onClose();
  };

  return (
    <div
      ref={bar}
      className="card toolbar day"
      role="group"
      aria-label={day}
      tabIndex={-1}
      onKeyDown={({ key }) => key === 'Escape' && close()}
    >
      <strong>{day}</strong>
      <span className="muted">{describeCounts({ ...counts, stale })}</span>
      <div className="actions">
        {runs > 0 && (
          <a
            className="button"
            href={totalOf(counts) === 1 ? runPath({ dagId, logicalDate: day }) : withQuery(dagPath(dagId), { to: day })}
          >
            {totalOf(counts) === 1 ? 'Open the run' : 'See its runs'}
          </a>
        )}
        {failed > 0 && runs > 1 && (
          <a className="button" href={withQuery(dagPath(dagId), { to: day, state: 'failed' })}>
            See its failures
          </a>
        )}
        {stale > 0 && <Repair dagId={dagId} zone={dag} dates={{ from: day, to: day }} label="Repair the day" />}
        <Opener
          offered={runs > 0 && !dag.retired}
          label={
            <>
              <RotateCw /> Rerun the day
            </>
          }
        >
          {(onClose) => (
            <RerunDatesDialog
              dagId={dagId}
              zone={dag}
              dates={{ from: day, to: day }}
              onlyFailed={failed + cancelled > 0}
              onClose={onClose}
            />
          )}
        </Opener>
        <Opener
          offered={gap !== undefined && canBackfill(dag)}
          label={
            <>
              <History /> Backfill the day
            </>
          }
        >
          {(onClose) => <BackfillDialog dagId={dagId} zone={dag} dates={gap} onClose={onClose} />}
        </Opener>
        <button className="quiet" onClick={close}>
          Close
        </button>
      </div>
    </div>
  );
}
