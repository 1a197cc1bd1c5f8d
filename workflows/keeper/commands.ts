import { getExternalWorkflowHandle, isCancellation } from '@temporalio/workflow';
import { runId } from '../../src/protocol/names.js';
import { RUN_SIGNALS, type WaitFailed } from '../../src/protocol/run.js';
import type { CallbackRequest } from '../../src/protocol/work.js';
import { startCall } from '../call/call.js';
import { system } from '../system.js';
import {
  type Command,
  ordersMessage,
  type Keeper,
  type News,
  batchOf,
  deploymentMark,
} from '../../src/core/keeper/index.js';

/** These need no worker, and Temporal drops one that is still on its way when the keeper continues as new. */
export const isMessage = ({ type }: Command): boolean =>
  type === 'send_orders' ||
  type === 'cancel' ||
  type === 'release' ||
  type === 'fail_wait' ||
  type === 'alert_deadline';

/** Carries out one of the keeper's commands, and gives its result if it has one. */
export async function carryOut(command: Command, keeper: Keeper): Promise<News | void> {
  const { project, tracked } = keeper.ledger;
  const { plan } = keeper.deployment;
  const dagId = plan.id;
  const activities = system(project);
  const run = (date: number) => getExternalWorkflowHandle(runId(dagId, date));

  switch (command.type) {
    case 'check_schedule':
      return { type: 'schedule_checked', status: await activities.checkSchedule(dagId, deploymentMark(keeper.ledger)) };
    case 'read_requests': {
      const patient = system(project, { startToCloseTimeout: '1h', heartbeatTimeout: '15s' });
      return { type: 'requests_read', reading: await patient.readScheduleRequests({ dagId, after: command.after }) };
    }
    case 'start': {
      const results = await activities.startPasses(batchOf(keeper, command.passes));
      return { type: 'started', results };
    }
    case 'inspect':
      return { type: 'inspected', ended: await activities.inspectRuns({ dagId, tracked, runs: command.runs }) };
    case 'look_up': {
      const { task, dates } = command;
      return { type: 'looked_up', task, found: await activities.lookUpTask({ dagId, task, dates }) };
    }
    case 'send_orders':
      await unlessGone(run(command.date).signal(RUN_SIGNALS.orders, ordersMessage(command.orders, plan)));
      return { type: 'told', date: command.date };
    case 'cancel':
      await unlessGone(run(command.date).cancel());
      return { type: 'told', date: command.date };
    case 'release':
      await unlessGone(
        getExternalWorkflowHandle(command.watch.runId).signal(RUN_SIGNALS.released, command.watch.token),
      );
      return { type: 'unwatch', watch: command.watch };
    case 'fail_wait': {
      const { watch, reason } = command;
      const message: WaitFailed = { token: watch.token, reason };
      await unlessGone(getExternalWorkflowHandle(watch.runId).signal(RUN_SIGNALS.waitFailed, message));
      return { type: 'unwatch', watch };
    }
    case 'alert_deadline': {
      const { run, text } = command;
      const alert = { ...run, tasks: {}, event: 'deadline' as const, text, owner: plan.owner };
      const request: CallbackRequest = { type: 'callback', callback: { name: 'onDeadline' }, alert };
      return unlessGone(startCall(`${dagId}/deadline-${run.logicalDate}`, { project, request }));
    }
  }
}

/** A run that has closed needs no message: the keeper learns of its end all the same. */
async function unlessGone(sending: Promise<unknown>): Promise<void> {
  await sending.catch((error: unknown) => {
    if (isCancellation(error)) throw error;
  });
}
