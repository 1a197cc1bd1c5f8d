import { useApi, useInfo } from '../data/api.js';
import { useTitle } from '../data/location.js';
import { dagPath, runOfId, runPath } from '../data/paths.js';
import type { AssetReport, AttentionItem, DagOverview } from '../data/types.js';
import { SystemGraph, useSystemGraph } from '../graph/lazy.js';
import { Columns } from '../parts/controls.js';
import { Loaded } from '../parts/status.js';
import { Relative } from '../parts/time.js';

export function SystemPage() {
  const dags = useApi<DagOverview[]>('/overview');
  const assets = useApi<AssetReport[]>('/assets');
  const attention = useApi<AttentionItem[]>('/attention?causes=false').data;
  const project = useInfo()?.project;
  useSystemGraph();
  useTitle('Dependencies');

  return (
    <div className="page fills">
      <h1>Dependencies</h1>
      <Loaded answer={dags} what="DAGs">
        {(all) => <SystemGraph dags={all} assets={assets.data} attention={attention} project={project} />}
      </Loaded>
      {assets.data?.[0] && <Assets assets={assets.data} />}
    </div>
  );
}

const DagLinks = ({ ids }: { ids: string[] }) =>
  ids.length > 0 && (
    <div className="row">
      {[...new Set(ids)].map((id) => (
        <a key={id} href={dagPath(id)}>
          {id}
        </a>
      ))}
    </div>
  );

const Assets = ({ assets }: { assets: AssetReport[] }) => (
  <div className="card scrolls assets">
    <table className="stacks">
      <Columns names={['Asset', 'Produced by', 'Starts', 'Last update']} />
      <tbody>
        {assets.map(({ name, producers, consumers, lastUpdate }) => (
          <tr key={name}>
            <td className="name">{name}</td>
            <td data-label="Produced by">
              <DagLinks ids={producers.map(({ dagId }) => dagId)} />
            </td>
            <td data-label="Starts">
              <DagLinks ids={consumers} />
            </td>
            <td data-label="Last update">
              {lastUpdate ? (
                <a href={lastUpdate.producer && runPath(runOfId(lastUpdate.producer.runId))}>
                  <Relative time={lastUpdate.at} zone="UTC" />
                </a>
              ) : (
                <span className="muted">Never</span>
              )}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  </div>
);
