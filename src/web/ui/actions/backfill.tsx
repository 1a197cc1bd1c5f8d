import { History } from 'lucide-react';
import { useState } from 'react';
import { type ApiError, PACE, useApi, usePreview } from '../data/api.js';
import { navigate } from '../data/location.js';
import { dagPath } from '../data/paths.js';
import { formatCount, plural } from '../data/states.js';
import { formatInput, type Zone, zoneName } from '../data/time.js';
import type { BackfillReport, DagDetail } from '../data/types.js';
import { useSettled } from '../parts/settled.js';
import { Notice } from '../parts/status.js';
import { LogicalDate } from '../parts/time.js';
import { CheckField, ChoiceField, CountField, countIn, Dialog, Opener, type Send, TextField } from './dialog.js';
import { Readers } from './downstream.js';
import { useParams } from './params.js';
import { Preview, SHOWN } from './preview.js';
import { Unserved } from './unserved.js';

export const canBackfill = (dag: DagDetail): boolean =>
  dag.start !== undefined && dag.consumes.length === 0 && dag.schedule !== 'manual' && !dag.retired;

export const Backfill = ({ dag, dates }: { dag: DagDetail; dates?: BackfillProps['dates'] }) => (
  <Opener
    offered={canBackfill(dag)}
    label={
      <>
        <History /> {dates ? 'Backfill these' : 'Backfill'}
      </>
    }
  >
    {(close) => <BackfillDialog dagId={dag.dagId} zone={dag} dates={dates} onClose={close} />}
  </Opener>
);

const REPROCESS = { none: 'Keep them', failed: 'Run the failed ones again', all: 'Run them all again' };

interface BackfillProps {
  dagId: string;
  zone: Zone;
  /** The first and last logical date to begin with. */
  dates?: { from: string; to: string };
  onClose: () => void;
}

function describeKept({ kept, keptFailed = 0 }: BackfillReport): string {
  const [succeeded, failed] = [kept - keptFailed, keptFailed].map(formatCount);
  return [
    kept > keptFailed && ` ${succeeded} more already succeeded.`,
    keptFailed > 0 && ` ${failed} that failed or were cancelled will stay so.`,
  ]
    .filter(Boolean)
    .join('');
}

export function BackfillDialog({ dagId, zone, dates, onClose }: BackfillProps) {
  const dag = useApi<DagDetail>(dagPath(dagId), { pace: PACE.idle }).data;
  const [from, setFrom] = useState(dates ? formatInput(dates.from, zone) : '');
  const [to, setTo] = useState(dates ? formatInput(dates.to, zone) : '');
  const [reprocess, setReprocess] = useState<BackfillReport['reprocess']>('none');
  const [maxActive, setMaxActive] = useState('');
  const [width, setWidth] = useState('');
  const [reverse, setReverse] = useState(false);

  const [givesParams, setGivesParams] = useState(false);
  const params = useParams(dag?.params);

  const path = `${dagPath(dagId)}/backfills`;
  const body = {
    from: useSettled(from),
    to: useSettled(to),
    reprocess,
    reverse,
    maxActive: countIn(maxActive),
    intervalsPerRun: countIn(width),
  };
  const complete = body.from.trim() !== '' && body.to.trim() !== '';
  const preview = usePreview<BackfillReport>(path, complete ? body : undefined);
  const seen = body.from === from && body.to === to && !preview.error ? preview.data : undefined;

  // What starts is what the preview shows, even if `latest` has moved on since.
  async function start(send: Send) {
    const given = givesParams ? (params.read() ?? {}) : undefined;
    await send(path, { ...body, params: given, from: seen?.from, to: seen?.to, total: seen?.total }).catch(
      (error: ApiError) => {
        if (error.code === 'bad_input') void preview.refetch();
        throw error;
      },
    );
    navigate(path);
  }

  return (
    <Dialog
      title={`Backfill ${dagId}`}
      confirm={seen?.total ? `Start ${plural(seen.total, seen.intervalsPerRun ? 'interval' : 'run')}` : 'Start'}
      ready={Boolean(seen?.total)}
      act={start}
      onClose={onClose}
    >
      <div className="fields">
        <TextField label="From" hint="2024-10-01" value={from} onChange={setFrom} />
        <TextField label="To" hint="2024-10-31, or latest" value={to} onChange={setTo} />
        <ChoiceField label="Dates that have a run" choices={REPROCESS} value={reprocess} onChange={setReprocess} />
        <CountField
          label="Runs at once"
          hint={dag && `At most ${dag.maxActiveRuns}`}
          value={maxActive}
          onChange={setMaxActive}
        />
        {dag && dag.intervalsPerRun > 1 && (
          <CountField
            label="Intervals in a run"
            hint={`At most ${dag.intervalsPerRun}`}
            value={width}
            onChange={setWidth}
          />
        )}
      </div>
      <CheckField label="Newest first" value={reverse} onChange={setReverse} />
      {dag?.params && <CheckField label="Give every run these params" value={givesParams} onChange={setGivesParams} />}
      {givesParams && params.editor}
      <Preview answer={preview} idle={!complete && `Give both dates, in ${zoneName(zone)}. Both ends are included.`}>
        {(report) => ({
          summary: `${plural(report.total, 'interval')} will run.${describeKept(report)}`,
          total: report.total,
          entries: (report.intervals ?? [])
            .slice(0, SHOWN)
            .map(({ start }) => <LogicalDate time={start} zone={zone} />),
        })}
      </Preview>
      <Readers of={seen} />
      {seen?.outOfBounds && <Notice tone="warning">{seen.outOfBounds}</Notice>}
      <Unserved dagId={dagId} />
    </Dialog>
  );
}
