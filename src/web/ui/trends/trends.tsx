import { useMemo } from 'react';
import { type Series, seriesOf } from '../../../client/series.js';
import { PACE, useApi } from '../data/api.js';
import { useQueryString } from '../data/location.js';
import { dagPath, runPath, taskPath, withQuery } from '../data/paths.js';
import { formatCount } from '../data/states.js';
import { formatDate, formatSpan, useZone } from '../data/time.js';
import type { DagDetail, RunStats } from '../data/types.js';
import { useCode } from '../parts/code.js';
import { Filter, Pager, SearchBox } from '../parts/controls.js';
import { Empty, Loaded, Loading } from '../parts/status.js';
import type { ChartLine } from './chart.js';

const RUNS_AT_FIRST = 60;
const MORE_RUNS = ['180', '365', '1000'];
/** As many lines as can be told apart, and as many charts as are drawn at once. */
const PAGE = 6;

const formatSeconds = (seconds: number) => (seconds === 0 ? '0' : formatSpan(1000 * seconds));
const formatFigure = (value: number) => value.toLocaleString('en', { maximumFractionDigits: 6 });
const formatShort = (value: number) => value.toLocaleString('en', { notation: 'compact', maximumSignificantDigits: 4 });

/** The page calls this, so that the data and the chart's code load while the DAG does. */
export function useTrends(dagId: string | undefined) {
  const { to, runs = RUNS_AT_FIRST } = useQueryString().query;
  const path = dagId && withQuery(`${dagPath(dagId)}/stats`, { to, limit: runs });
  const Chart = useCode('chart', () => import('./chart.js'), dagId !== undefined);
  return { Chart, answer: useApi<RunStats[]>(path, { keep: true, pace: PACE.slow }) };
}

type TrendsAnswer = ReturnType<typeof useTrends>;

export function Trends({ dag, Chart, answer }: { dag: DagDetail } & TrendsAnswer) {
  const { query, change } = useQueryString();
  const { search = '', runs = '', to = '' } = query;
  return (
    <>
      <div className="toolbar">
        <SearchBox
          label="Find a task or metric"
          value={search}
          onChange={(search) => change({ search, tasks: undefined, metrics: undefined })}
        />
        <Filter
          label="How many runs"
          all={`Last ${RUNS_AT_FIRST} runs`}
          choices={MORE_RUNS}
          nameOf={(count) => `Last ${formatCount(Number(count))} runs`}
          value={runs}
          onChange={(runs) => change({ runs })}
        />
        <label className="inline push" title={dag.timezone}>
          Up to
          <input type="date" value={to} onChange={(event) => change({ to: event.target.value })} />
        </label>
      </div>
      <Loaded answer={answer} what="the trends">
        {(stats) =>
          stats.every(({ seconds }) => seconds === undefined) ? (
            <Empty title={to ? 'No run had ended by then' : 'No run has ended yet'} />
          ) : Chart ? (
            <Charts dag={dag} stats={stats} Chart={Chart} />
          ) : (
            <Loading what="the charts" />
          )
        }
      </Loaded>
    </>
  );
}

function Charts({
  dag,
  stats,
  Chart,
}: {
  dag: DagDetail;
  stats: RunStats[];
  Chart: NonNullable<TrendsAnswer['Chart']>;
}) {
  const { query, change } = useQueryString();
  const zone = useZone(dag);
  const series = useMemo(() => seriesOf(stats), [stats]);
  const dates = stats.map(({ logicalDate }) => formatDate(logicalDate, zone));
  const runAt = (position: number) => ({ dagId: dag.dagId, logicalDate: stats[position]!.logicalDate });

  const whole: ChartLine = {
    name: 'The whole run',
    values: stats.map(({ seconds }) => seconds),
    hasFailed: (position) => stats[position]!.state === 'failed',
    linkAt: (position) => runPath(runAt(position)),
  };
  const lineOf = ({ task, metric, values }: Series): ChartLine => ({
    name: metric === undefined ? task : `${metric} of ${task}`,
    values,
    // A failure that its run got past is not drawn as one.
    hasFailed: (position) => whole.hasFailed(position) && stats[position]!.tasks[task]?.state === 'failed',
    linkAt: (position) => taskPath(runAt(position), task),
  });
  function pageOf(name: 'tasks' | 'metrics', all: Series[]) {
    const found = all
      .map(lineOf)
      .filter((line) => line.name.toLowerCase().includes(query.search?.trim().toLowerCase() ?? ''));
    const offset = Number(query[name]) > 0 && Number(query[name]) < found.length ? Number(query[name]) : 0;
    const pager = (
      <Pager offset={offset} size={PAGE} total={found.length} onChange={(next) => change({ [name]: next })} />
    );
    return { lines: found.slice(offset, offset + PAGE), pager };
  }
  const [tasks, metrics] = [pageOf('tasks', series.durations), pageOf('metrics', series.metrics)];

  return (
    <>
      <section className="card trend" aria-label="Durations">
        <div className="heading">
          <h2>Durations</h2>
          <span className="muted">The slowest tasks first. A point opens its run.</span>
          {tasks.pager}
        </div>
        <Chart
          dates={dates}
          lines={query.search ? tasks.lines : [whole, ...tasks.lines]}
          height={280}
          format={formatSeconds}
        />
      </section>
      <div className="heading">
        <h2>Metrics</h2>
        {metrics.lines.length === 0 && (
          <span className="muted">
            {series.metrics.length > 0 ? (
              'None matches.'
            ) : (
              <>
                A task records one with <code>metric('rows', count)</code>.
              </>
            )}
          </span>
        )}
        {metrics.pager}
      </div>
      <div className="trends">
        {metrics.lines.map((line) => (
          <section key={line.name} className="card trend" aria-label={line.name}>
            <Chart dates={dates} lines={[line]} height={170} format={formatFigure} formatTick={formatShort} />
          </section>
        ))}
      </div>
    </>
  );
}
