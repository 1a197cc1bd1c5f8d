// The DAG files that the UI benchmark deploys.

export interface Sizes {
  dags: number;
  runs: number;
  items: number;
  logLines: number;
}

/** Each of the many DAGs has as many dates as the overview shows of it. */
export const RECENT_RUNS = 14;

/** The most runs that a view of one DAG reads as it opens. */
export const RUNS_IN_VIEW = 60;

/** So many failures each hold up a run of another DAG. */
export const BLOCKED_RUNS = 40;

const FIRST_DAY = '2010-01-01';
export const day = (index: number) => new Date(Date.parse(FIRST_DAY) + index * 86_400_000).toISOString().slice(0, 10);

export const dagFile = ({ dags, runs, items, logLines }: Sizes) => `
import { dag, each, pool, skip, task, waitFor } from 'tempodag';
const days = (end) => ({ schedule: '@daily', start: '${FIRST_DAY}', end });

export const many = Array.from({ length: ${dags} }, (_, index) =>
  dag({
    id: (index % 2 ? 'tenant.' : 'team_') + index,
    ...days('${day(RECENT_RUNS - 1)}'),
    owner: 'owner ' + (index % 9),
    tags: ['tag' + (index % 7)],
    tasks: [task({ id: 'only', run: () => {} })],
  }),
);

const fail = task({ id: 'fail', run: () => { throw new Error('no such table'); } });
export const broken = dag({ id: 'broken', ...days('${day(BLOCKED_RUNS - 1)}'), tasks: [fail] });
export const blocked = dag({ id: 'blocked', ...days('${day(BLOCKED_RUNS - 1)}'), tasks: [waitFor({ dag: broken })] });

let layer = [task({ id: 'first', run: ({ logicalDate }) => logicalDate.toISODate() < '${day(runs - RUNS_IN_VIEW)}' ? skip('old') : undefined })];
const tasks = [6, 22, 12, 14, 5].flatMap((width, depth) => {
  const above = layer;
  layer = Array.from({ length: width }, (_, index) =>
    task({ id: 'layer' + depth + '_' + index, after: [above[index % above.length], above[(index + 1) % above.length]], run: () => {} }),
  );
  return layer;
});
export const long = dag({ id: 'long', ...days('${day(runs - 1)}'), tasks });

const list = task({
  id: 'list',
  run: ({ log }) => {
    for (let line = 1; line <= ${logLines}; line++) log('listed record', line, 'of the source');
    return Array.from({ length: ${items} }, (_, index) => index);
  },
});
const double = task({ id: 'double', batch: 500, pool: pool('disk', 8), inputs: { n: each(list) }, run: ({ inputs }) => inputs.n * 2 });
export const wide = dag({ id: 'wide', ...days('${day(0)}'), tasks: [double] });
`;
