import { History } from 'lucide-react';
import { useState } from 'react';
import { post, usePreview } from '../data/api.js';
import { navigate } from '../data/location.js';
import { dagPath } from '../data/paths.js';
import { formatCount, plural } from '../data/states.js';
import type { BackfillReport, DagDetail } from '../data/types.js';
import { useSettled } from '../parts/settled.js';
import { Notice } from '../parts/status.js';
import { LogicalDate } from '../parts/time.js';
import { CheckField, ChoiceField, Dialog, Opener, TextField } from './dialog.js';
import { Preview, SHOWN } from './preview.js';

export const Backfill = ({ dag }: { dag: DagDetail }) => (
  <Opener
    offered={dag.start !== undefined && dag.consumes.length === 0 && dag.schedule !== 'manual'}
    label={
      <>
        <History /> Backfill
      </>
    }
  >
    {(close) => <BackfillDialog dag={dag} onClose={close} />}
  </Opener>
);

const REPROCESS = { none: 'Keep them', failed: 'Run the failed ones again', all: 'Run them all again' };

export function BackfillDialog({ dag, day = '', onClose }: { dag: DagDetail; day?: string; onClose: () => void }) {
  const [from, setFrom] = useState(day);
  const [to, setTo] = useState(day);
  const [reprocess, setReprocess] = useState<BackfillReport['reprocess']>('none');
  const [maxActive, setMaxActive] = useState('');
  const [reverse, setReverse] = useState(false);

  const path = `${dagPath(dag.dagId)}/backfills`;
  const limit = maxActive.trim() ? Number(maxActive) : undefined;
  const body = { from: useSettled(from), to: useSettled(to), reprocess, reverse, maxActive: limit };
  const complete = body.from.trim() !== '' && body.to.trim() !== '';
  const preview = usePreview<BackfillReport>(path, complete ? body : undefined);
  // What starts is exactly what the preview shows.
  const total = body.from === from && body.to === to && !preview.error ? preview.data?.total : undefined;

  return (
    <Dialog
      title={`Backfill ${dag.dagId}`}
      confirm={total ? `Start ${plural(total, 'run')}` : 'Start'}
      ready={Boolean(total)}
      act={(author) => post(path, { ...body, ...author }).then(() => navigate(path))}
      onClose={onClose}
    >
      <div className="fields">
        <TextField label="From" hint="2024-10-01" value={from} onChange={setFrom} />
        <TextField label="To" hint="2024-10-31, or latest" value={to} onChange={setTo} />
        <ChoiceField label="Dates that have a run" choices={REPROCESS} value={reprocess} onChange={setReprocess} />
        <TextField label="Runs at once" hint={`${dag.maxActiveRuns}`} value={maxActive} onChange={setMaxActive} />
      </div>
      <CheckField label="Newest first" value={reverse} onChange={setReverse} />
      <Preview answer={preview} idle={!complete && `Give both dates, in ${dag.timezone}. Both ends are included.`}>
        {({ total, kept, intervals = [] }) => ({
          summary: `${plural(total, 'interval')} will run.${kept ? ` ${formatCount(kept)} more already ran.` : ''}`,
          total,
          entries: intervals.slice(0, SHOWN).map(({ start }) => <LogicalDate time={start} zone={dag} />),
        })}
      </Preview>
      {preview.data?.outOfBounds && !preview.error && <Notice tone="warning">{preview.data.outOfBounds}</Notice>}
    </Dialog>
  );
}
