import { getExternalWorkflowHandle, isCancellation } from '@temporalio/workflow';
import { KEEPER_SIGNALS, RUN_SIGNALS } from '../../src/protocol/run.js';
import { keepLater, startCall } from '../call/call.js';
import { locallyFirst } from '../local.js';
import { system } from '../system.js';
import {
  batchOf,
  type Command,
  deploymentMark,
  type Keeper,
  locate,
  type News,
  ordersMessage,
  type ReleaseDelivery,
  type StartResult,
} from '../../src/core/keeper/index.js';

/** These need no worker, and Temporal drops one that is still on its way when the keeper continues as new. */
export const isMessage = ({ type }: Command): boolean =>
  type === 'send_orders' || type === 'cancel' || type === 'release' || type === 'alert';

export const isScheduledStart = (command: Command): boolean =>
  command.type === 'start' && command.passes.every(({ run }) => run.reason === 'scheduled');

/** Carries out one of the keeper's commands, and gives its result if it has one. */
export async function carryOut(command: Command, keeper: Keeper): Promise<News | void> {
  const { project, tracked } = keeper.ledger;
  const { plan } = keeper.deployment;
  const dagId = plan.id;
  const activities = system(project);
  const idOf = (date: number) => locate(keeper.ledger, date).runId;
  const run = (date: number) => getExternalWorkflowHandle(idOf(date));

  switch (command.type) {
    case 'check_schedule': {
      const known = deploymentMark(keeper.ledger);
      const status = await locallyFirst('checkSchedule', [dagId, command.onlyPause, known], activities.checkSchedule);
      return { type: 'schedule_checked', status };
    }
    case 'read_requests': {
      const patient = system(project, { startToCloseTimeout: '1h', heartbeatTimeout: '15s' });
      return { type: 'requests_read', reading: await patient.readScheduleRequests({ dagId, after: command.after }) };
    }
    case 'start': {
      const given = await activities.startPasses(batchOf(keeper, command.passes));
      // A client that takes this activity back gives no results. A pass with none would never be tried again.
      const results = command.passes.map(
        ({ run: { logicalDate: date, rerun: pass } }): StartResult =>
          given.find((one) => one.date === date && one.pass === pass) ?? { date, pass, result: 'busy' },
      );
      return { type: 'started', results };
    }
    case 'inspect': {
      const runs = command.runs.map((asked) => ({ ...asked, runId: idOf(asked.date) }));
      const ended = await locallyFirst('inspectRuns', [{ project, tracked, runs }], activities.inspectRuns);
      const ids = new Map(runs.map(({ date, runId }) => [date, runId]));
      const terminated = ended.filter(({ terminated }) => terminated !== undefined);
      await Promise.all(
        terminated.map(({ logicalDate, rerun }) => keepLater(project, { dagId, runId: ids.get(logicalDate)!, rerun })),
      );
      return { type: 'inspected', ended };
    }
    case 'look_up': {
      const { task, dates } = command;
      const passes = dates.map((date) => {
        const { runId, pass = 0 } = locate(keeper.ledger, date);
        return { runId, date, rerun: pass };
      });
      return { type: 'looked_up', task, found: await activities.lookUpTask({ task, passes }) };
    }
    case 'send_orders':
      await unlessGone(run(command.date).signal(RUN_SIGNALS.orders, ordersMessage(command.orders, keeper.deployment)));
      return { type: 'told', date: command.date };
    case 'cancel':
      await unlessGone(run(command.date).cancel());
      return { type: 'told', date: command.date };
    case 'release':
      await release(command);
      return { type: 'delivered', receipt: command.receipt };
    case 'release_many': {
      const { deliveries } = command;
      // A retry would let one run that takes no signal hold up all the others' later releases.
      const once = system(project, { startToCloseTimeout: '30s', retry: { maximumAttempts: 1 } });
      await once.sendReleases(deliveries).catch(() => Promise.all(deliveries.map(release)));
      return { type: 'delivered_many', receipts: deliveries.map(({ receipt }) => receipt) };
    }
    case 'tell_keeper': {
      const { receipt, message } = command;
      const exists = await getExternalWorkflowHandle(receipt.to)
        .signal(KEEPER_SIGNALS.corrections, message)
        .then(
          () => true,
          () => activities.sendCorrections({ dagId: receipt.to.split('/')[0]!, message }),
        );
      return { type: exists ? 'delivered' : 'undeliverable', receipt };
    }
    case 'alert': {
      const { receipt, request } = command;
      // It fails if an earlier try has started it.
      await unlessGone(startCall(receipt.to, { project, request }));
      return { type: 'delivered', receipt };
    }
  }
}

const release = ({ receipt, releases }: ReleaseDelivery): Promise<void> =>
  unlessGone(getExternalWorkflowHandle(receipt.to).signal(RUN_SIGNALS.releases, releases));

/** A run that has closed needs no message: the keeper learns of its end all the same. */
async function unlessGone(sending: Promise<unknown>): Promise<void> {
  await sending.catch((error: unknown) => {
    if (isCancellation(error)) throw error;
  });
}
