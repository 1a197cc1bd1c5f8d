import { useState } from 'react';
import { usePreview } from '../data/api.js';
import { dagPath } from '../data/paths.js';
import { plural } from '../data/states.js';
import { isDay, type Zone } from '../data/time.js';
import type { RerunReport } from '../data/types.js';
import { Notice } from '../parts/status.js';
import { DateSpan, LogicalDate } from '../parts/time.js';
import { CheckField, Dialog } from './dialog.js';
import { Preview, SHOWN } from './preview.js';
import { Unserved } from './unserved.js';

export interface DatesProps {
  dagId: string;
  zone: Zone;
  /** The first and last logical date, or twice the same bare day. */
  dates: { from: string; to: string };
  onClose: () => void;
}

export function RerunDatesDialog({ dagId, zone, dates, onlyFailed, onClose }: DatesProps & { onlyFailed: boolean }) {
  const [failed, setFailed] = useState(onlyFailed);
  const path = `${dagPath(dagId)}/rerun`;
  const body = { dates, failed };
  const preview = usePreview<RerunReport>(path, body);
  const count = preview.error ? 0 : (preview.data?.runs.length ?? 0);

  return (
    <Dialog
      title={
        <>
          Rerun {dagId} for {isDay(dates.from) ? dates.from : <DateSpan {...dates} zone={zone} />}
        </>
      }
      confirm={count > 0 ? `Rerun ${plural(count, 'run')}` : 'Rerun'}
      ready={count > 0}
      act={(send) => send(path, body)}
      onClose={onClose}
    >
      <CheckField label="Only the tasks that failed or were cancelled" value={failed} onChange={setFailed} />
      <Preview answer={preview}>
        {({ runs }) => ({
          summary: `${plural(runs.length, 'run')} will be redone.`,
          total: runs.length,
          entries: runs.slice(0, SHOWN).map(({ logicalDate, tasks, blocked = [] }) => (
            <>
              <LogicalDate time={logicalDate} zone={zone} />
              <span className="muted" title={tasks.join(', ')}>
                {plural(tasks.length - blocked.length, 'task')}
              </span>
            </>
          )),
        })}
      </Preview>
      {preview.data?.outOfBounds && <Notice tone="warning">{preview.data.outOfBounds}</Notice>}
      <Unserved dagId={dagId} />
    </Dialog>
  );
}
