import type { Client } from '@temporalio/client';
import { serverNow } from '../base/clock.js';
import type { CallStart } from '../protocol/call.js';
import { taskQueue, WORKFLOW_TYPES, dateInRunId } from '../protocol/names.js';
import { toInput } from '../protocol/release.js';
import { HOUR } from '../timetable/units.js';
import { readKeeper, requestSignal, signalKeeper } from './keeper.js';
import { dateEntryOn, onlyDate, showDate, summaryOf, upcoming } from '../core/keeper/index.js';

/** Warns, and calls `onFailure` once in an hour for the DAG, however many workers and runs there are. */
export async function alertOfStore(temporal: Client, workflowId: string, cause: string): Promise<void> {
  const [dagId = '', rest = ''] = workflowId.split('/');
  const date = dateInRunId(workflowId);
  const ledger = rest === 'keeper' || /^\d/.test(rest) ? (await readKeeper(temporal, dagId))?.state : undefined;
  if (!ledger) return;
  const now = serverNow();
  const own = Number.isNaN(date) ? undefined : dateEntryOn(ledger, date);
  const instant = { ...onlyDate(now), interval: { start: now, end: now } };
  const run = summaryOf(ledger, own ?? ledger.active[0]?.slot ?? upcoming(ledger, now) ?? instant);
  const text = `${own ? `${dagId} at ${showDate(ledger, date)}` : dagId} is held up until the store works. ${cause}`;
  await signalKeeper(temporal, dagId, requestSignal({ type: 'warn', message: text }));

  const { project, dag } = ledger;
  if (!dag.callbacks.includes('onFailure')) return;
  const alert = { ...run, tasks: {}, event: 'stuck' as const, text, owner: dag.owner };
  const start: CallStart = { project, request: { type: 'callback', callback: { name: 'onFailure' }, alert } };
  await temporal.workflow.start(WORKFLOW_TYPES.call, {
    workflowId: `${dagId}/alert-store-${new Date(now - (now % HOUR)).toISOString()}`,
    workflowIdReusePolicy: 'REJECT_DUPLICATE',
    taskQueue: taskQueue(project),
    args: toInput(start),
  });
}
