import type { DagSummary, Unserved } from './types/index.js';

export const UNSERVED_NAMES: Record<Unserved['cause'], string> = {
  no_worker: 'no worker',
  not_loaded: 'not loaded',
  old_code: 'on old code',
};

/** What is wrong with a DAG, in a few words each. The command line and the pages both show these. */
export function describeTroubles(
  dag: Pick<DagSummary, 'failedRuns' | 'lateRuns' | 'staleRuns' | 'unserved'>,
): string[] {
  const counts = Object.entries({ failed: dag.failedRuns, late: dag.lateRuns, stale: dag.staleRuns });
  return [
    ...counts.flatMap(([name, count]) => (count > 0 ? `${count.toLocaleString('en')} ${name}` : [])),
    ...(dag.unserved ? [UNSERVED_NAMES[dag.unserved.cause]] : []),
  ];
}
