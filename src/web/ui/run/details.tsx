import { runPath } from '../data/paths.js';
import type { RunReport } from '../data/types.js';
import { Facts, JsonText } from '../parts/controls.js';
import { Moment } from '../parts/time.js';

export const RunDetails = ({ run }: { run: RunReport }) => (
  <div className="card details">
    <Facts
      facts={{
        'Workflow id': <code>{run.runId}</code>,
        Ended: run.endedAt && <Moment time={run.endedAt} zone={run.timezone} />,
        Report: (
          <a href={`/api${runPath(run)}`} target="_blank">
            As JSON
          </a>
        ),
      }}
    />
    <h3>Params</h3>
    {run.params === undefined ? <p className="muted">None were given.</p> : <JsonText value={run.params} />}
    {run.assetEvents && (
      <>
        <h3>Asset events</h3>
        <JsonText value={run.assetEvents} />
      </>
    )}
  </div>
);
