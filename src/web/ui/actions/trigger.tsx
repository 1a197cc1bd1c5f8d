import { Play } from 'lucide-react';
import { useState } from 'react';
import { post } from '../data/api.js';
import { navigate } from '../data/location.js';
import { dagPath, runPath } from '../data/paths.js';
import type { DagDetail, RunSummary } from '../data/types.js';
import { Dialog, Opener, TextField } from './dialog.js';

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

function parseParams(text: string): unknown {
  try {
    return text.trim() ? JSON.parse(text) : undefined;
  } catch (cause) {
    throw new Error(`The params are not JSON: ${(cause as Error).message}`, { cause });
  }
}

function TriggerDialog({ dag, onClose }: { dag: DagDetail; onClose: () => void }) {
  const [date, setDate] = useState('');
  const [params, setParams] = useState(dag.params ? JSON.stringify(dag.params.defaults ?? {}, null, 2) : '');
  const trigger = async () => {
    const body = { date: date.trim() || undefined, params: parseParams(params) };
    navigate(runPath(await post<RunSummary>(`${dagPath(dag.dagId)}/trigger`, body)));
  };

  return (
    <Dialog title={`Trigger ${dag.dagId}`} confirm="Trigger" act={trigger} onClose={onClose}>
      <TextField label={`Logical date, in ${dag.timezone}`} hint="latest" value={date} onChange={setDate} />
      {dag.params && (
        <label className="field">
          Params, as JSON
          <textarea rows={8} spellCheck={false} value={params} onChange={(event) => setParams(event.target.value)} />
        </label>
      )}
      <p className="muted">The whole run starts now, even if that date has run before.</p>
    </Dialog>
  );
}
