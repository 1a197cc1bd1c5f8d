// What the overview's two tables share.
import { Layers, TriangleAlert } from 'lucide-react';
import { describeTroubles, UNSERVED_NAMES } from '../../../client/troubles.js';
import { PauseSwitch } from '../actions/pause.js';
import { useInfo } from '../data/api.js';
import { useQueryString } from '../data/location.js';
import { dagPath, runPath, withQuery } from '../data/paths.js';
import { formatCount, plural, shownState } from '../data/states.js';
import { formatDate, useZone } from '../data/time.js';
import type { DagFacts, RunSummary } from '../data/types.js';
import { moveByArrows } from '../parts/arrow-keys.js';

const shared = (values: (string | undefined)[]) => (new Set(values).size === 1 ? values[0] : 'Several');
export const ownerOf = (dags: DagFacts[]) => shared(dags.map((dag) => dag.owner));

const NO_TROUBLES = { failedRuns: 0, lateRuns: 0, staleRuns: 0 };
const COUNTS = [
  { name: 'failedRuns', state: 'failed', show: 'failing' },
  { name: 'lateRuns', state: 'missing', show: 'late' },
  { name: 'staleRuns', state: 'stale', show: 'stale' },
] as const;

/** However old they are, and whatever has succeeded since. */
function Troubles({ dags, family }: { dags: DagFacts[]; family?: string }) {
  const unserved = dags.find((dag) => dag.unserved)?.unserved;
  const warnings = dags.flatMap((dag) => dag.warnings);
  return (
    <>
      {COUNTS.map(({ name, state, show }) => {
        const [text] = describeTroubles({ ...NO_TROUBLES, [name]: dags.reduce((sum, dag) => sum + dag[name], 0) });
        const href = family
          ? withQuery('/', { family, show })
          : withQuery(dagPath(dags[0]!.dagId), { state: show === 'late' ? undefined : state });
        return (
          text && (
            <a key={name} className="badge" data-state={state} href={href} aria-label={`${text}, of all dates`}>
              {text}
            </a>
          )
        );
      })}
      {unserved && (
        <span className="badge" data-state="missing" title={unserved.message}>
          {UNSERVED_NAMES[unserved.cause]}
        </span>
      )}
      {warnings.length > 0 && (
        <span className="warns" role="img" aria-label="Has warnings" title={warnings.slice(0, 10).join('\n')}>
          <TriangleAlert />
        </span>
      )}
    </>
  );
}

const ScheduleCell = ({ dags }: { dags: DagFacts[] }) => (
  <td>
    <code className="clipped schedule">{shared(dags.map((dag) => dag.schedule))}</code>
    <div className="muted">{shared(dags.map((dag) => dag.timezone))}</div>
  </td>
);

export function DagCells({ dag }: { dag: DagFacts }) {
  const project = useInfo()?.project ?? dag.project;
  return (
    <>
      <td>
        <PauseSwitch dag={dag} />
      </td>
      <td className="grows">
        <div className="subject">
          <a className="name" href={dagPath(dag.dagId)}>
            {dag.dagId}
          </a>
          <Troubles dags={[dag]} />
          {dag.project !== project && <span className="muted">of the project {dag.project}</span>}
          {dag.tags.map((tag) => (
            <a key={tag} className="tag" href={withQuery('/', { tag })}>
              {tag}
            </a>
          ))}
        </div>
        <div className="muted clipped">{dag.description}</div>
      </td>
      <ScheduleCell dags={[dag]} />
    </>
  );
}

export function FamilyCells({ family, dags }: { family: string; dags: DagFacts[] }) {
  const { linkWith } = useQueryString();
  const paused = dags.filter((dag) => dag.paused && !dag.retired).length;
  return (
    <>
      <td className="muted">
        <Layers role="img" aria-label="A family" />
      </td>
      <td className="grows">
        <div className="subject">
          <a className="name" href={linkWith({ family, offset: undefined })}>
            {family}.*
          </a>
          <Troubles dags={dags} family={family} />
        </div>
        <div className="muted">
          {plural(dags.length, 'DAG')}
          {paused > 0 && `, ${formatCount(paused)} paused`}
        </div>
      </td>
      <ScheduleCell dags={dags} />
    </>
  );
}

type StripRun = Pick<RunSummary, 'logicalDate' | 'state' | 'cancelling'> & { stale?: unknown };

export function RunStrip({ dag, runs }: { dag: DagFacts; runs: StripRun[] }) {
  const shown = useZone(dag);
  if (runs.length === 0) return <span className="muted">No runs</span>;
  return (
    <div className="strip" onKeyDown={moveByArrows}>
      {runs.map((run, index) => (
        <a
          key={run.logicalDate}
          className="glyph"
          href={runPath({ dagId: dag.dagId, logicalDate: run.logicalDate })}
          data-state={shownState(run)}
          data-cell={`0,${index}`}
          tabIndex={index === runs.length - 1 ? 0 : -1}
          title={`${formatDate(run.logicalDate, shown)}: ${shownState(run)}`}
        />
      ))}
    </div>
  );
}
