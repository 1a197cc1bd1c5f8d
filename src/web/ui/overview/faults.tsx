import { useApi } from '../data/api.js';
import { plural } from '../data/states.js';
import type { Fault } from '../data/types.js';
import { Notice } from '../parts/status.js';

export function Faults() {
  const faults = useApi<Fault[]>('/faults').data ?? [];
  if (faults.length === 0) return null;
  const files = new Set(faults.map((fault) => fault.file)).size;

  return (
    <Notice tone="danger">
      <details open={faults.length <= 3}>
        <summary>
          <strong>{plural(files, 'file')} failed to load</strong>
        </summary>
        <ul className="faults">
          {faults.map(({ file, dagId, taskId, cause, fix }, index) => (
            <li key={index}>
              <code>{[file, dagId, taskId].filter(Boolean).join(' › ')}</code>
              <p>
                {cause} <span className="muted">{fix}</span>
              </p>
            </li>
          ))}
        </ul>
      </details>
    </Notice>
  );
}
