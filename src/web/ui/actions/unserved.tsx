import { PACE, useApi } from '../data/api.js';
import { dagPath } from '../data/paths.js';
import type { DagDetail } from '../data/types.js';
import { Notice } from '../parts/status.js';
import { Message } from '../parts/message.js';

/** Warns, before work is asked for, that the DAG's latest code would not do it. */
export function Unserved({ dagId }: { dagId: string }) {
  const unserved = useApi<DagDetail>(dagPath(dagId), { pace: PACE.idle }).data?.unserved;
  return unserved ? (
    <Notice tone="warning">
      <Message text={unserved.message} />
    </Notice>
  ) : null;
}
