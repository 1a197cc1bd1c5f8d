import { setTimeout as sleep } from 'node:timers/promises';
import type { DagSummary, TempodagClient } from '../client/types.js';
import { warn } from './output.js';

const MIN_PAUSE_MS = 3000;
/** Looking takes at most this share of the time, however many DAGs there are. */
const DUTY = 0.01;

const warningsOf = (dags: DagSummary[]) => dags.flatMap((dag) => dag.warnings.map((text) => `${dag.dagId}: ${text}`));

export function showWarnings(dags: DagSummary[]): void {
  warningsOf(dags).forEach((text) => warn(text));
}

/** Shows each warning about the project's DAGs once, as it appears, until `signal` aborts. */
export async function watchWarnings(client: TempodagClient, signal: AbortSignal): Promise<void> {
  let shown = new Set<string>();
  while (!signal.aborted) {
    const started = Date.now();
    // The worker tells of a server that is down.
    const dags = await client.dags().catch(() => undefined);
    if (dags && !signal.aborted) {
      const current = warningsOf(dags.filter((dag) => dag.project === client.project));
      for (const text of current) if (!shown.has(text)) warn(text);
      shown = new Set(current);
    }
    const pause = Math.max(MIN_PAUSE_MS, dags ? Math.min((Date.now() - started) / DUTY, 300_000) : 0);
    await sleep(pause, undefined, { signal }).catch(() => {});
  }
}
