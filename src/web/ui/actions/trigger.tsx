import { Play } from 'lucide-react';
import { useState } from 'react';
import { post } from '../data/api.js';
import { navigate } from '../data/location.js';
import { dagPath, runPath } from '../data/paths.js';
import type { Author, DagDetail, RunSummary } from '../data/types.js';
import { Dialog, Opener, TextField } from './dialog.js';
import { JsonField, parseField } from './json-field.js';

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
  const defaults = dag.params ? JSON.stringify(dag.params.defaults ?? {}, null, 2) : '';
  const [params, setParams] = useState(defaults);
  const trigger = async (author: Author) => {
    // Defaults that were left alone are the schema's to give: one such as today's date has changed since the deploy.
    const given = dag.params && params === defaults ? {} : parseField(params, 'The params are not JSON');
    const body = { date: date.trim() || undefined, params: given, ...author };
    navigate(runPath(await post<RunSummary>(`${dagPath(dag.dagId)}/trigger`, body)));
  };

  return (
    <Dialog title={`Trigger ${dag.dagId}`} confirm="Trigger" act={trigger} onClose={onClose}>
      <TextField label={`Logical date, in ${dag.timezone}`} hint="latest" value={date} onChange={setDate} />
      {dag.params && <JsonField label="Params, as JSON" rows={8} value={params} onChange={setParams} />}
      <p className="muted">The whole run starts now, even if that date has run before.</p>
    </Dialog>
  );
}
