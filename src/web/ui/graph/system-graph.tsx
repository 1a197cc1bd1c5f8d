import { Database } from 'lucide-react';
import { useMemo } from 'react';
import { describeTroubles } from '../../../client/troubles.js';
import { dagPath } from '../data/paths.js';
import { plural, shownState, type State } from '../data/states.js';
import type { AssetReport, AttentionItem, DagOverview } from '../data/types.js';
import { Glyph } from '../parts/state.js';
import { Empty } from '../parts/status.js';
import { Relative } from '../parts/time.js';
import { Canvas } from './canvas.js';
import { arrange, type Link } from './layout.js';

function linksOf({ dagId, project, waitsFor, consumes, produces }: DagOverview): Link[] {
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
  dags: DagOverview[];
  /** Those of `project`. */
  assets?: AssetReport[];
  attention?: AttentionItem[];
  project?: string;
}

export default function SystemGraph({ dags, assets = [], attention = [], project }: SystemGraphProps) {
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
  const blocked = new Set(attention.flatMap(({ blockedDags }) => blockedDags));
  const alone = dags.filter(({ dagId }) => !drawing.boxes.has(`dag:${dagId}`)).length;
  const key = `Dashed: waits for the other DAG.${alone ? ` Not shown: ${plural(alone, 'unconnected DAG')}.` : ''}`;

  return (
    <Canvas drawing={drawing} tools={<span className="muted">{key}</span>}>
      {(id) => {
        const name = id.slice(id.indexOf(':') + 1);
        if (id.startsWith('dag:')) return <DagNode id={name} dag={byId.get(name)} blocked={blocked.has(name)} />;
        const [owner, asset] = JSON.parse(name) as [string, string];
        const report = owner === project ? assets.find((other) => other.name === asset) : undefined;
        return <AssetNode name={asset} project={owner} report={report} />;
      }}
    </Canvas>
  );
}

/** The last run alone would be green beside an old failure, or a run that is held up. */
function stateOfDag({ failedRuns, lateRuns, staleRuns, lastRun }: DagOverview, blocked: boolean): State | undefined {
  if (failedRuns > 0) return 'failed';
  if (blocked) return 'blocked';
  if (staleRuns > 0) return 'stale';
  return lateRuns > 0 ? 'missing' : lastRun && shownState(lastRun);
}

function DagNode({ id, dag, blocked }: { id: string; dag?: DagOverview; blocked: boolean }) {
  const state = dag && stateOfDag(dag, blocked);
  const notes = dag
    ? [blocked && 'blocked', ...describeTroubles(dag), dag.retired ? 'retired' : dag.paused && 'paused']
    : ['not deployed'];
  return (
    <div className="node" data-state={state}>
      <a href={dag && dagPath(id)} title={id}>
        {state && <Glyph state={state} />}
        <span>
          <strong className="clipped">{id}</strong>
          <small className="clipped">{notes.filter(Boolean).join(', ') || dag?.schedule}</small>
        </span>
      </a>
    </div>
  );
}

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
