// What tasks save with `saveProgress`. It is not in heartbeats, which would soon pass Temporal's limit on a workflow's state.
import type { Json } from '../base/json.js';
import { toName, workflowFolder } from './keys.js';
import type { Store } from './store.js';

/** A rerun gives an instance a new first job, and so no progress. */
export interface ProgressRef {
  runId: string;
  taskId: string;
  index?: number;
  pass: number;
  firstJob: number;
}

const keyOf = ({ runId, taskId, index = 0, pass, firstJob }: ProgressRef): string =>
  `${workflowFolder(runId, 'progress')}/${toName(taskId)}/${index}-${pass}-${firstJob}.json`;

export async function readProgress(store: Store, ref: ProgressRef): Promise<Json | undefined> {
  const data = await store.get(keyOf(ref));
  return data && (JSON.parse(data.toString()) as Json);
}

export const writeProgress = (store: Store, ref: ProgressRef, text: string): Promise<void> =>
  store.put(keyOf(ref), text, { durable: true });
