import { ExternalLink } from 'lucide-react';
import { CancelRun } from '../actions/decisions.js';
import { Mark } from '../actions/mark.js';
import { Rerun } from '../actions/rerun.js';
import { PACE, useApi, useInfo } from '../data/api.js';
import { useQueryString } from '../data/location.js';
import { dagPath, runPath, withQuery } from '../data/paths.js';
import { countStates, plural, shownState } from '../data/states.js';
import { useZone } from '../data/time.js';
import type { DagDetail, Decision, RunReport } from '../data/types.js';
import { Facts } from '../parts/controls.js';
import { Badge, CountsList } from '../parts/state.js';
import { Elapsed, LogicalDate, Moment } from '../parts/time.js';

export function RunHeader({ run, dag, taskOpen }: { run: RunReport; dag?: DagDetail; taskOpen: boolean }) {
  const info = useInfo();
  const { pass } = useQueryString().query;
  const { timezone: zone, interval } = run;
  const states = Object.values(run.tasks).map(shownState);
  const unfinished = Object.values(run.tasks).filter(({ state }) => state === 'failed' || state === 'cancelled');
  const workflow =
    info?.temporalUiUrl &&
    [
      info.temporalUiUrl.replace(/\/+$/, ''),
      'namespaces',
      encodeURIComponent(info.namespace),
      'workflows',
      encodeURIComponent(run.runId),
    ].join('/');

  return (
    <>
      <div className="heading">
        <h1>
          <a href={dagPath(run.dagId)}>{run.dagId}</a> <span className="slash">/</span>{' '}
          <LogicalDate time={run.logicalDate} zone={run} />
        </h1>
        {run.replacedAt ? (
          <span className="tag">replaced by a rerun</span>
        ) : (
          <Badge state={run.cancelling ? 'cancelling' : run.state} />
        )}
        {run.stale && <Badge state="stale" />}
        <div className="actions">
          {workflow && !run.expired && run.startedAt && (
            <a className="button quiet" href={workflow} target="_blank" rel="noreferrer">
              <ExternalLink /> Temporal
            </a>
          )}
          {(pass !== undefined || run.rerun > 0) && <Passes run={run} />}
          {pass === undefined && (
            <>
              <CancelRun run={run} />
              <Mark run={run} state={run.state} />
              <Rerun run={run} primary={run.state === 'failed' && !taskOpen} failures={unfinished.length} />
            </>
          )}
        </div>
      </div>
      <Facts
        facts={{
          Interval: interval.start !== interval.end && (
            <>
              <LogicalDate time={interval.start} zone={run} /> to <LogicalDate time={interval.end} zone={run} />
              {run.intervals && <span className="muted"> ({plural(run.intervals, 'interval')})</span>}
            </>
          ),
          Zone: useZone(zone),
          Kind: run.backfillId ? <a href={`${dagPath(run.dagId)}/backfills`}>backfill {run.backfillId}</a> : run.kind,
          Started: run.startedAt && <Moment time={run.startedAt} zone={zone} />,
          Duration: run.startedAt && (
            <Elapsed of={{ startedAt: run.startedAt, endedAt: run.endedAt ?? run.replacedAt }} />
          ),
          Tasks: states.length > 0 && <CountsList counts={countStates(states)} />,
          Marked: run.marked && <Decided decision={run.marked} zone={zone} />,
          'Marked intervals': run.markedIntervals && `${run.markedIntervals} of ${run.intervals}`,
          Owner: dag?.owner,
          Build: run.build && <code>{run.build}</code>,
          Version: run.version && (
            <>
              <code>{run.version}</code>
              {dag && dag.version !== run.version && <span className="muted"> (not the latest)</span>}
            </>
          ),
        }}
      />
    </>
  );
}

export const Decided = ({ decision, zone }: { decision: Decision; zone: string }) => (
  <>
    by {decision.by}, <Moment time={decision.at} zone={zone} />
  </>
);

/** Earlier passes stay readable. */
function Passes({ run }: { run: RunReport }) {
  const { query, change } = useQueryString();
  const path = query.pass === undefined ? undefined : withQuery(runPath(run), { detail: 'brief' });
  const latest = useApi<RunReport>(path, { pace: PACE.idle }).data?.rerun ?? run.rerun;
  return (
    <select
      aria-label="Pass"
      value={query.pass ?? ''}
      onChange={(event) => change({ pass: event.target.value, attempt: undefined })}
    >
      {Array.from({ length: latest + 1 }, (_, pass) => (
        <option key={pass} value={pass === latest ? '' : pass}>
          {pass === 0 ? 'First pass' : `Rerun ${pass}`}
          {pass === latest && ' (latest)'}
        </option>
      ))}
    </select>
  );
}
