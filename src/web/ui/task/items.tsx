import { PACE, useApi } from '../data/api.js';
import { useQueryString } from '../data/location.js';
import { taskPath, withQuery } from '../data/paths.js';
import { type Counts, formatCount, isOpen, type State, stateName, statesIn } from '../data/states.js';
import type { RunSummary, TaskPage } from '../data/types.js';
import { Columns, Filter, Pager, SearchBox } from '../parts/controls.js';
import { useSettled } from '../parts/settled.js';
import { Badge } from '../parts/state.js';
import { Empty, Loaded } from '../parts/status.js';
import { Elapsed } from '../parts/time.js';

const PAGE = 50;

interface ItemsProps {
  run: RunSummary;
  task: string;
  counts: Counts;
  linkTo: (task: string) => string;
}

export function Items({ run, task, counts, linkTo }: ItemsProps) {
  const { query, change, linkWith } = useQueryString();
  const { state = '', search = '', offset } = query;
  const path = withQuery(taskPath(run, task), {
    state,
    search: useSettled(search),
    offset,
    limit: PAGE,
    rerun: query.pass,
  });
  const answer = useApi<TaskPage>(path, {
    keep: true,
    pace: (page) => (isOpen(page.state) ? PACE.live : PACE.slow),
    renewOn: JSON.stringify(counts),
  });

  return (
    <>
      <div className="toolbar">
        <SearchBox label="Find an item" value={search} onChange={(search) => change({ search, offset: undefined })} />
        <Filter
          label="Item state"
          all="All states"
          choices={statesIn(counts)}
          nameOf={(name) => `${stateName(name as State)} (${formatCount(counts[name as State] ?? 0)})`}
          value={state}
          onChange={(state) => change({ state, offset: undefined })}
        />
        <Pager
          offset={Number(offset) || 0}
          size={PAGE}
          total={answer.data?.itemsMatched ?? 0}
          onChange={(offset) => change({ offset })}
        />
      </div>
      <Loaded answer={answer} what="items">
        {({ items = [] }) =>
          items.length === 0 ? (
            <Empty title={state || search || offset ? 'No item matches' : 'No items'}>
              {(state || search || offset) && (
                <a href={linkWith({ state: undefined, search: undefined, offset: undefined })}>Show all items</a>
              )}
            </Empty>
          ) : (
            <div className="scrolls">
              <table className="compact">
                <Columns names={['Item', 'State', 'Attempts', 'Duration', 'Error']} />
                <tbody>
                  {items.map((item) => (
                    <tr key={item.key}>
                      <td>
                        <a className="name clipped item-key" href={linkTo(`${task}[${item.key}]`)}>
                          {item.key}
                        </a>
                      </td>
                      <td>
                        <Badge state={item.state} />
                      </td>
                      <td>{item.attempts}</td>
                      <td>
                        <Elapsed of={item} />
                      </td>
                      <td className="grows">
                        <div className="clipped" title={item.error ?? item.reason}>
                          {item.error ?? item.reason}
                        </div>
                      </td>
                    </tr>
                  ))}
                </tbody>
              </table>
            </div>
          )
        }
      </Loaded>
    </>
  );
}
