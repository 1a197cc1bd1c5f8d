import type { DagSummary } from '../client/types/index.js';
import { warn } from './output.js';

export const showWarning = (dagId: string, text: string): void => warn(`${dagId}: ${text}`);

export function showWarnings(dags: DagSummary[]): void {
  for (const { dagId, warnings } of dags) for (const text of warnings) showWarning(dagId, text);
}
