import { Fragment } from 'react';
import { useQueryString } from '../data/location.js';
import type { AttemptReport, TaskError, TaskReport } from '../data/types.js';
import { Columns } from '../parts/controls.js';
import { Badge } from '../parts/state.js';
import { Empty, Notice } from '../parts/status.js';
import { Elapsed, Moment } from '../parts/time.js';

export const INTERRUPTIONS = { lost: 'its worker was lost', postponed: 'it called retryAfter' };

export const attemptName = ({ rerun, attempt }: AttemptReport): string =>
  rerun === 0 ? `Attempt ${attempt}` : `Attempt ${attempt}, rerun ${rerun}`;

export function Attempts({ report: { history = [] }, zone }: { report: TaskReport; zone: string }) {
  const { linkWith } = useQueryString();
  if (history.length === 0) return <Empty title="No attempts" />;
  return (
    <div className="scrolls">
      <table className="compact">
        <Columns names={['Attempt', 'State', 'Started', 'Waited', 'Ran', 'Version']} />
        <tbody>
          {history.toReversed().map((past, index) => (
            <Fragment key={index}>
              <tr>
                <td>
                  <a href={linkWith({ tab: 'log', attempt: past.attempt })}>{attemptName(past)}</a>
                </td>
                <td>
                  <Badge state={past.state} />
                </td>
                <td>{past.startedAt && <Moment time={past.startedAt} zone={zone} />}</td>
                <td>
                  <Elapsed of={{ startedAt: past.queuedAt, endedAt: past.startedAt ?? past.endedAt }} />
                </td>
                <td>
                  <Elapsed of={past} />
                </td>
                <td>{past.version && <code>{past.version}</code>}</td>
              </tr>
              {past.interruptions?.map((one) => (
                <tr key={one.startedAt} className="continues">
                  <td colSpan={6} className="muted">
                    It first ran from <Moment time={one.startedAt} zone={zone} /> for <Elapsed of={one} />, until{' '}
                    {INTERRUPTIONS[one.cause]}.
                  </td>
                </tr>
              ))}
              {past.error && (
                <tr className="continues">
                  <td colSpan={6}>
                    <ErrorView error={past.error} />
                  </td>
                </tr>
              )}
            </Fragment>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function traceOf({ name, message, stack, details, cause }: TaskError): string {
  return [
    stack ?? `${name}: ${message}`,
    details !== undefined && `Details: ${JSON.stringify(details, null, 2)}`,
    cause && `Caused by ${traceOf(cause)}`,
  ]
    .filter(Boolean)
    .join('\n');
}

export const ErrorView = ({ error, allowed }: { error: TaskError | string; allowed?: boolean }) => (
  <Notice tone={allowed ? 'warning' : 'danger'}>
    <div className="error">
      {typeof error === 'string' ? (
        error
      ) : (
        <details>
          <summary>
            <strong>{error.name}:</strong> {error.message}
          </summary>
          <pre>{traceOf(error)}</pre>
        </details>
      )}
    </div>
  </Notice>
);
