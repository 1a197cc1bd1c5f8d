import { type ReactNode, useState } from 'react';
import { usePreview } from '../data/api.js';
import { dagPath } from '../data/paths.js';
import { plural } from '../data/states.js';
import { isDay, type Zone } from '../data/time.js';
import type { RerunReport } from '../data/types.js';
import { Notice } from '../parts/status.js';
import { DateSpan, LogicalDate } from '../parts/time.js';
import { CheckField, CountField, countIn, Dialog } from './dialog.js';
import { Readers } from './downstream.js';
import { Preview, SHOWN } from './preview.js';
import { Unserved } from './unserved.js';

export interface DatesProps {
  dagId: string;
  zone: Zone;
  /** The first and last logical date, or twice the same bare day. */
  dates: { from: string; to: string };
  onClose: () => void;
}

export function RerunDatesDialog({ onlyFailed, ...props }: DatesProps & { onlyFailed: boolean }) {
  const [failed, setFailed] = useState(onlyFailed);
  return (
    <RedoDialog {...props} verb="Rerun" options={{ failed }}>
      <CheckField label="Only the tasks that failed or were cancelled" value={failed} onChange={setFailed} />
    </RedoDialog>
  );
}

interface RedoProps extends Omit<DatesProps, 'dates'> {
  verb: string;
  /** With none, all of the DAG's. */
  dates?: DatesProps['dates'];
  /** What to redo in each run. */
  options: object;
  children: ReactNode;
}

/** A rerun of any number of dates, with its preview. */
export function RedoDialog({ verb, dagId, zone, dates, options, onClose, children }: RedoProps) {
  const [maxActive, setMaxActive] = useState('');
  const path = `${dagPath(dagId)}/rerun`;
  const preview = usePreview<RerunReport>(path, { dates, ...options });
  const report = preview.error ? undefined : preview.data;
  const count = report?.runs.length ?? 0;

  return (
    <Dialog
      title={
        <>
          {verb} {dagId} {dates && <>for {isDay(dates.from) ? dates.from : <DateSpan {...dates} zone={zone} />}</>}
        </>
      }
      confirm={count > 0 ? `${verb} ${plural(count, 'run')}` : verb}
      ready={count > 0}
      act={(send) => send(path, { dates, ...options, maxActive: count > 1 ? countIn(maxActive) : undefined })}
      onClose={onClose}
    >
      {children}
      <Preview answer={preview}>
        {({ runs }) => ({
          summary: `${plural(runs.length, 'run')} will be redone.`,
          total: runs.length,
          entries: runs.slice(0, SHOWN).map(({ logicalDate, intervals, tasks, blocked = [] }) => (
            <>
              <LogicalDate time={logicalDate} zone={zone} />
              <span className="muted" title={tasks.join(', ')}>
                {intervals && `${plural(intervals, 'interval')}, `}
                {plural(tasks.length - blocked.length, 'task')}
              </span>
            </>
          )),
        })}
      </Preview>
      <Readers of={report} />
      {report?.outOfBounds && <Notice tone="warning">{report.outOfBounds}</Notice>}
      {report?.staleUpstream && <Notice tone="warning">{report.staleUpstream}</Notice>}
      {count > 1 && <CountField label="Runs at once" value={maxActive} onChange={setMaxActive} />}
      <Unserved dagId={dagId} />
    </Dialog>
  );
}
