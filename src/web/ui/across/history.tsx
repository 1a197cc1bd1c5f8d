import { useState } from 'react';
import { describeChange } from '../../../protocol/describe-change.js';
import { PACE, useApi } from '../data/api.js';
import { runPath, withQuery } from '../data/paths.js';
import { formatDate, useZone, type Zone } from '../data/time.js';
import type { HistoryEntry } from '../data/types.js';
import { Columns, Pager } from '../parts/controls.js';
import { Empty, Loaded } from '../parts/status.js';
import { Moment } from '../parts/time.js';

const PAGE = 50;
const MOST = 2000;

interface HistoryProps {
  dagId: string;
  /** With none, all of the DAG's. */
  date?: string;
  zone: Zone;
}

/** What people have changed, newest first. */
export function History({ dagId, date, zone }: HistoryProps) {
  const answer = useApi<HistoryEntry[]>(withQuery('/history', { dagId, date, limit: MOST }), { pace: PACE.slow });
  const [offset, setOffset] = useState(0);
  const total = answer.data?.length ?? 0;
  return (
    <>
      <div className="card scrolls">
        <Loaded answer={answer} what="the history">
          {(entries) =>
            entries.length === 0 ? (
              <Empty title="No changes">Nobody has changed this {date ? 'run' : 'DAG'} by hand.</Empty>
            ) : (
              <table className="stacks" aria-label="History">
                <Columns names={['When', 'Who', 'Action', 'What', 'Note']} />
                <tbody>
                  {entries
                    .toReversed()
                    .slice(offset, offset + PAGE)
                    .map((entry) => (
                      <Entry key={entry.id} entry={entry} dagId={dagId} zone={zone} linked={!date} />
                    ))}
                </tbody>
              </table>
            )
          }
        </Loaded>
      </div>
      <Pager offset={offset} size={PAGE} total={total} onChange={setOffset} />
      {total === MOST && <p className="muted">These are the newest. “tempodag history” lists them all.</p>}
    </>
  );
}

function Entry({ entry, dagId, zone, linked }: HistoryProps & { entry: HistoryEntry; linked: boolean }) {
  const { at, by, action, logicalDate, note } = entry;
  const shown = useZone(zone);
  const what = describeChange(entry, (date) => formatDate(date, shown));
  return (
    <tr>
      <td>
        <Moment time={at} zone={zone} />
      </td>
      <td>{by}</td>
      <td>{action}</td>
      <td>{linked && logicalDate ? <a href={runPath({ dagId, logicalDate })}>{what}</a> : what}</td>
      <td className="grows written">{note}</td>
    </tr>
  );
}
