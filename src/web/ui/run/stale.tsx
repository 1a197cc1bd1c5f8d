import { FLAG_REASONS } from '../../../protocol/flags.js';
import { Opener } from '../actions/dialog.js';
import { AcceptDialog } from '../actions/mark.js';
import { Repair } from '../actions/repair.js';
import { PACE, useApi } from '../data/api.js';
import { dagPath, withQuery } from '../data/paths.js';
import { formatCount, isOpen } from '../data/states.js';
import type { DagDetail, RunReport, StaleInput } from '../data/types.js';
import { Notice } from '../parts/status.js';
import { DateSpan } from '../parts/time.js';

const SHOWN = 3;

/** What has changed under a run, and whether it waits for a person. */
export function Stale({ run }: { run: RunReport }) {
  const { dagId, logicalDate, stale = [], flagged, state } = run;
  if (stale.length === 0) return null;
  const subject = { dagId, zone: run, dates: { from: logicalDate, to: logicalDate } };
  return (
    <Notice tone="warning">
      <div className="row">
        <span>
          <strong>This run is stale.</strong>{' '}
          {flagged
            ? `It stays so because ${FLAG_REASONS[flagged]}.`
            : 'It repairs itself once what it reads has settled.'}
        </span>
        {!isOpen(state) && (
          <div className="actions">
            {flagged !== 'upstream' && <Repair {...subject} />}
            <Opener offered={flagged !== undefined} label="Accept">
              {(close) => <AcceptDialog {...subject} onClose={close} />}
            </Opener>
          </div>
        )}
      </div>
      {stale.slice(0, SHOWN).map((input) => (
        <Changed key={`${input.dagId} ${input.start}`} input={input} />
      ))}
      {stale.length > SHOWN && <p className="muted">and {formatCount(stale.length - SHOWN)} more</p>}
    </Notice>
  );
}

function Changed({ input: { dagId, start, end } }: { input: StaleInput }) {
  const dag = useApi<DagDetail>(dagPath(dagId), { pace: PACE.slow });
  const zone = dag.data ?? (dag.error && 'UTC');
  // An interval does not hold its end.
  const last = new Date(Math.max(Date.parse(start), Date.parse(end) - 1)).toISOString();
  return (
    <p>
      It read{' '}
      <a href={withQuery(dagPath(dagId), { to: last })}>
        {dagId} {zone && <DateSpan from={start} to={end} zone={zone} />}
      </a>
      , which has run again since, or is stale itself.
    </p>
  );
}
