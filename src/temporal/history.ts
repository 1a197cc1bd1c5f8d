import type { Client } from '@temporalio/client';
import { type Change, changeSignal, type HistoryStart, type HistoryState } from '../protocol/history.js';
import { parseMessage } from '../protocol/messages.js';
import { historyId, taskQueue, WORKFLOW_TYPES } from '../protocol/names.js';
import { FORMAT, migrate } from '../protocol/release.js';
import type { Signal } from '../protocol/service.js';
import { readFiledChanges } from '../store/history.js';
import type { ClientContext } from './context.js';
import { readMessages, readService, signalService } from './service.js';

const historyOf = (project: string) => ({
  workflowId: historyId(project),
  migrate: (state: HistoryState) => migrate('The history', state, {}),
});

function changesIn(signals: Signal[]): Change[] {
  return signals.flatMap((signal) => {
    const message = parseMessage('history', signal);
    return 'name' in message && message.name === 'change' ? message.payload.change : [];
  });
}

/** It needs no worker and no store. */
export async function recordChange(temporal: Client, project: string, change: Change): Promise<void> {
  await signalService(temporal, historyOf(project), changeSignal(change), (last) => {
    const state = last?.state ?? { format: FORMAT, project };
    // An execution files its changes only as it ends, so one that was cut short may have filed none.
    const argument: HistoryStart = { state, backlog: last ? [...last.handled, ...last.backlog] : [] };
    return { workflowType: WORKFLOW_TYPES.history, taskQueue: taskQueue(project), state, argument };
  });
}

/** A project's changes from `since` on, oldest first. It needs no worker. */
export async function readChanges({ temporal, store }: ClientContext, project: string, since = 0): Promise<Change[]> {
  // Temporal comes first: what leaves it meanwhile is in the store by then.
  const service = await readService(temporal, historyOf(project));
  const messages = service && (await readMessages(temporal, historyId(project), service.execution));
  const recent = messages ? changesIn([...messages.handled, ...messages.backlog]) : [];
  const filed = await readFiledChanges(store, project, since, service?.state.lastFile);

  const from = new Date(since).toISOString();
  const byId = new Map([...filed, ...recent].filter(({ at }) => at >= from).map((change) => [change.id, change]));
  return [...byId.values()].sort((a, b) => Number(a.at > b.at) - Number(a.at < b.at));
}
