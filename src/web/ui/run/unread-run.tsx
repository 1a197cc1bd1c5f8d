import { useEffect, useState } from 'react';
import { type ApiError, useApi } from '../data/api.js';
import { withQuery } from '../data/paths.js';
import type { DagDetail, RunSummary } from '../data/types.js';
import { Failure, Loading } from '../parts/status.js';
import { RunHeader } from './header.js';

const SLOW_MS = 1000;

interface UnreadRunProps {
  dagId: string;
  date: string;
  dag?: DagDetail;
  error: ApiError | null;
}

/** Only a worker can report an open run. Until one does, this shows what the ledger knows, and offers to cancel it. */
export function UnreadRun({ dagId, date, dag, error }: UnreadRunProps) {
  const [isSlow, setSlow] = useState(false);
  useEffect(() => {
    const timer = setTimeout(setSlow, SLOW_MS, true);
    return () => clearTimeout(timer);
  }, []);
  const wanted = error ? error.code === 'no_worker' : isSlow;
  const runs = useApi<RunSummary[]>(wanted ? withQuery('/runs', { dagId, date, limit: 2 }) : undefined).data;
  const run = runs?.length === 1 ? runs[0] : undefined;
  return (
    <>
      {run && <RunHeader run={{ ...run, tasks: {} }} dag={dag} taskOpen={false} />}
      {error ? (
        <Failure error={error} />
      ) : (
        <Loading what={run?.state === 'running' ? 'its tasks from a worker' : 'the run'} />
      )}
    </>
  );
}
