import { Database } from 'lucide-react';
import { useMemo } from 'react';
import { dagPath } from '../data/paths.js';
import { plural } from '../data/states.js';
import type { AssetReport, DagSummary } from '../data/types.js';
import { Glyph } from '../parts/state.js';
import { Empty } from '../parts/status.js';
import { Relative } from '../parts/time.js';
import { Canvas } from './canvas.js';
import { arrange, type Link } from './layout.js';

function linksOf({ dagId, project, waitsFor, consumes, produces }: DagSummary): Link[] {
  const dag = `dag:${dagId}`;
  // Each project has its own assets.
  const asset = (name: string) => `asset:${JSON.stringify([project, name])}`;
  return [
    ...[...new Set(waitsFor.map((wait) => wait.dag))].map((id) => ({ source: `dag:${id}`, target: dag, dashed: true })),
    ...consumes.map((name) => ({ source: asset(name), target: dag })),
    ...produces.map((name) => ({ source: dag, target: asset(name) })),
  ].filter(({ source, target }) => source !== target);
}

interface SystemGraphProps {
  dags: DagSummary[];
  /** Those of `project`. */
  assets?: AssetReport[];
  project?: string;
}

export default function SystemGraph({ dags, assets = [], project }: SystemGraphProps) {
  // As text, so that a poll which changes only states does not move the drawing.
  const structure = JSON.stringify(dags.flatMap(linksOf));
  const drawing = useMemo(() => {
    const links = JSON.parse(structure) as Link[];
    const ids = new Set(links.flatMap(({ source, target }) => [source, target]));
    return arrange(
      Array.from(ids, (id) => ({ id, size: { width: 200, height: 48 } })),
      links,
    );
  }, [structure]);

  if (drawing.boxes.size === 0) {
    return (
      <Empty title="No DAG depends on another">
        DAGs appear here once they use <code>waitFor</code>, <code>produces</code> or <code>onAssets</code>.
      </Empty>
    );
  }
  const byId = new Map(dags.map((dag) => [dag.dagId, dag]));
  const alone = dags.filter(({ dagId }) => !drawing.boxes.has(`dag:${dagId}`)).length;
  const key = `Dashed: waits for the other DAG.${alone ? ` Not shown: ${plural(alone, 'unconnected DAG')}.` : ''}`;

  return (
    <Canvas drawing={drawing} tools={<span className="muted">{key}</span>}>
      {(id) => {
        const name = id.slice(id.indexOf(':') + 1);
        if (id.startsWith('dag:')) return <DagNode id={name} dag={byId.get(name)} />;
        const [owner, asset] = JSON.parse(name) as [string, string];
        const report = owner === project ? assets.find((other) => other.name === asset) : undefined;
        return <AssetNode name={asset} project={owner} report={report} />;
      }}
    </Canvas>
  );
}

const DagNode = ({ id, dag }: { id: string; dag?: DagSummary }) => (
  <div className="node" data-state={dag?.lastRun?.state}>
    <a href={dag && dagPath(id)} title={id}>
      {dag?.lastRun && <Glyph state={dag.lastRun.state} />}
      <span>
        <strong className="clipped">{id}</strong>
        <small className="clipped">
          {!dag ? 'not deployed' : dag.retired ? 'retired' : dag.paused ? 'paused' : dag.schedule}
        </small>
      </span>
    </a>
  </div>
);

const AssetNode = ({ name, project, report }: { name: string; project: string; report?: AssetReport }) => (
  <div className="node asset">
    <div className="whole" title={name}>
      <Database />
      <span>
        <strong className="clipped">{name}</strong>
        <small className="clipped">
          {report?.lastUpdate ? (
            <Relative time={report.lastUpdate.at} zone="UTC" />
          ) : report ? (
            'no update yet'
          ) : (
            project
          )}
        </small>
      </span>
    </div>
  </div>
);
