import { Play } from 'lucide-react';
import { useState } from 'react';
import { navigate } from '../data/location.js';
import { dagPath, runPath } from '../data/paths.js';
import type { DagDetail, RunSummary } from '../data/types.js';
import { Dialog, Opener, type Send, TextField } from './dialog.js';
import { useParams } from './params.js';
import { Unserved } from './unserved.js';

export const Trigger = ({ dag }: { dag: DagDetail }) => (
  <Opener
    primary
    label={
      <>
        <Play /> Trigger
      </>
    }
  >
    {(close) => <TriggerDialog dag={dag} onClose={close} />}
  </Opener>
);

function TriggerDialog({ dag, onClose }: { dag: DagDetail; onClose: () => void }) {
  const [date, setDate] = useState('');
  const params = useParams(dag.params);
  const trigger = async (send: Send, id: string) => {
    const body = { id, date: date.trim() || undefined, params: dag.params && (params.read() ?? {}) };
    navigate(runPath(await send<RunSummary>(`${dagPath(dag.dagId)}/trigger`, body)));
  };

  return (
    <Dialog title={`Trigger ${dag.dagId}`} confirm="Trigger" act={trigger} onClose={onClose}>
      <TextField label={`Logical date, in ${dag.timezone}`} hint="latest" value={date} onChange={setDate} />
      {params.editor}
      <Unserved dagId={dag.dagId} />
      <p className="muted">The whole run starts now, even if that date has run before.</p>
    </Dialog>
  );
}
