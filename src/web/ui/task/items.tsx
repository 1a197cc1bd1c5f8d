import { PACE, useApi } from '../data/api.js';
import { useQueryString } from '../data/location.js';
import { taskPath, withQuery } from '../data/paths.js';
import { type Counts, formatCount, isOpen, stateName, statesIn } from '../data/states.js';
import type { RunSummary, TaskPage } from '../data/types.js';
import { Columns, Pager, SearchBox } from '../parts/controls.js';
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
  const { query, change } = useQueryString();
  const { state = '', search = '', offset } = query;
  const path = withQuery(taskPath(run, task), { state, search: useSettled(search), offset, limit: PAGE });
  const answer = useApi<TaskPage>(path, {
    keep: true,
    pace: (page) => (isOpen(page.state) ? PACE.live : PACE.slow),
    renewOn: JSON.stringify(counts),
  });

  return (
    <>
      <div className="toolbar">
        <SearchBox label="Find an item" value={search} onChange={(search) => change({ search, offset: undefined })} />
        <select
          aria-label="Item state"
          value={state}
          onChange={(event) => change({ state: event.target.value, offset: undefined })}
        >
          <option value="">All states</option>
          {statesIn(counts).map((name) => (
            <option key={name} value={name}>
              {stateName(name)} ({formatCount(counts[name]!)})
            </option>
          ))}
        </select>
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
            <Empty title={state || search ? 'No item matches' : 'No items'} />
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
