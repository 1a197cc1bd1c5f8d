import { post, useAction, useInfo } from '../data/api.js';
import { dagPath } from '../data/paths.js';
import { usePreference } from '../data/preferences.js';
import type { DagFacts } from '../data/types.js';

export function PauseSwitch({ dag }: { dag: DagFacts }) {
  const readOnly = useInfo()?.readOnly ?? true;
  const [by] = usePreference('name');
  const toggle = useAction(() => post(`${dagPath(dag.dagId)}/${dag.paused ? 'resume' : 'pause'}`, { by }));
  return (
    <>
      <button
        className="switch"
        role="switch"
        aria-checked={!dag.paused && !dag.retired}
        aria-label={`Schedule of ${dag.dagId}`}
        aria-busy={toggle.isPending}
        title={
          dag.retired
            ? 'Retired: deploy it to bring it back'
            : dag.paused
              ? 'Paused: no scheduled or asset runs start'
              : 'On'
        }
        disabled={readOnly || dag.retired}
        onClick={() => toggle.isPending || toggle.mutate()}
      />
      {toggle.error && (
        <span className="toast" role="alert">
          {toggle.error.message} <button onClick={toggle.reset}>Dismiss</button>
        </span>
      )}
    </>
  );
}
