import { randomUUID } from 'node:crypto';
import { serverNowIso } from '../../base/clock.js';
import { TempodagError } from '../../base/errors.js';
import type { Decision } from '../../protocol/report.js';
import type { ClientContext } from '../../temporal/context.js';
import { needingWorker } from '../../temporal/needing-worker.js';
import { findPass, queryRun, unwrap } from '../../temporal/run-source.js';
import type { ApproveOptions } from '../types/index.js';
import { nameAuthor } from './author.js';
import { DECIDE_UPDATE, type Reply } from '../../core/run/index.js';

/** Ends the wait of an approval. It needs a worker, and throws if the task is not waiting for one. */
export async function approve(
  { temporal }: ClientContext,
  runId: string,
  task: string,
  { reject, attempt, by, note }: ApproveOptions = {},
): Promise<void> {
  const execution = await findPass(temporal, runId);
  if (!execution) throw new TempodagError('not_found', `The run ${runId} has not started, so nothing awaits approval.`);
  // Temporal may deliver an update after its caller has given up, so a query first shows that a worker is there.
  await queryRun(temporal, execution, 'approvable', { task, attempt });
  const decision: Decision = {
    action: reject ? 'rejected' : 'approved',
    ...nameAuthor({ by, note }),
    at: serverNowIso(),
  };
  const handle = temporal.workflow.getHandle(runId);
  // With one id, a try that follows a slow one gets the same answer.
  const updateId = randomUUID();
  const update = () =>
    handle.executeUpdate<Reply<'approvable'>, [string, Decision, number?]>(DECIDE_UPDATE, {
      args: [task, decision, attempt],
      updateId,
    });
  unwrap(await needingWorker(temporal, execution, update));
}
