import { useState } from 'react';
import { PACE, useApi } from '../data/api.js';
import { useTitle } from '../data/location.js';
import { plural } from '../data/states.js';
import type { DeploySummary } from '../data/types.js';
import { Columns, Pager } from '../parts/controls.js';
import { Empty, Loaded } from '../parts/status.js';
import { Moment } from '../parts/time.js';

const PAGE = 50;

const isUnused = ({ build, current, openRuns }: DeploySummary) => build !== undefined && !current && openRuns === 0;

export function DeploysPage() {
  const listed = useApi<DeploySummary[]>('/deploys?listed=true', { pace: PACE.slow });
  // A list can lag, so only a reading of each DAG may say that workers can go.
  const checked = useApi<DeploySummary[]>(listed.data?.some(isUnused) ? '/deploys' : undefined, { pace: PACE.slow });
  const unused = new Set(checked.error ? [] : checked.data?.filter(isUnused).map(({ id }) => id));
  const [offset, setOffset] = useState(0);
  useTitle('Deploys');

  return (
    <div className="page">
      <h1>Deploys</h1>
      <div className="card scrolls">
        <Loaded answer={listed} what="deploys">
          {(deploys) =>
            deploys.length === 0 ? (
              <Empty title="No deploys">
                Make one with <code>tempodag deploy</code>.
              </Empty>
            ) : (
              <table className="stacks" aria-label="Deploys">
                <Columns names={['When', 'Who', 'Build', 'DAGs', 'Open runs', 'Its workers', 'Note']} />
                <tbody>
                  {deploys
                    .toReversed()
                    .slice(offset, offset + PAGE)
                    .map((deploy) => (
                      <Row key={deploy.id} deploy={deploy} checked={unused.has(deploy.id)} />
                    ))}
                </tbody>
              </table>
            )
          }
        </Loaded>
      </div>
      <Pager offset={offset} size={PAGE} total={listed.data?.length ?? 0} onChange={setOffset} />
    </div>
  );
}

const Row = ({
  deploy: { at, by, build, dags, openRuns, current, note },
  checked,
}: {
  deploy: DeploySummary;
  checked: boolean;
}) => (
  <tr>
    <td>
      <Moment time={at} zone="UTC" /> UTC
    </td>
    <td>{by}</td>
    <td>{build && <code>{build}</code>}</td>
    <td title={dags.join(', ')}>{plural(dags.length, 'DAG')}</td>
    <td data-label="Open runs">{openRuns}</td>
    <td>{current ? 'current' : build && (openRuns > 0 ? 'still needed' : checked ? 'can go' : 'checking…')}</td>
    <td className="grows written">{note}</td>
  </tr>
);
