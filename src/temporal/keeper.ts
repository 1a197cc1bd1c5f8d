import { randomUUID } from 'node:crypto';
import type { Client } from '@temporalio/client';
import { serverNow } from '../base/clock.js';
import { type Envelope, type Request, REQUEST_SIGNAL } from '../protocol/requests.js';
import { keeperId, taskQueue, WORKFLOW_TYPES } from '../protocol/names.js';
import { FORMAT } from '../protocol/release.js';
import type { Signal } from '../protocol/service.js';
import { readSchedule } from './schedule.js';
import { type Launch, readService, signalService } from './service.js';
import type { Deployment } from '../protocol/deployment.js';
import {
  createLedger,
  replaceLostLedger,
  packLedger,
  type PackedLedger,
  unpackLedger,
  type KeeperStart,
  migrateLedger,
} from '../core/keeper/index.js';

const keeperOf = (dagId: string) => ({ workflowId: keeperId(dagId), migrate: migrateLedger });

export async function readKeeper(temporal: Client, dagId: string) {
  const keeper = await readService(temporal, keeperOf(dagId));
  return keeper && { ...keeper, state: unpackLedger(keeper.state) };
}

export function requestSignal(request: Request, id: string = randomUUID()): Signal {
  return { name: REQUEST_SIGNAL, payload: { format: FORMAT, id, request } satisfies Envelope };
}

/** A keeper that was ended comes back with its ledger. False if there is no such DAG. */
export function signalKeeper(temporal: Client, dagId: string, signal: Signal): Promise<boolean> {
  return signalService(temporal, keeperOf(dagId), signal, async (last) => {
    const deployment = (await readSchedule(temporal, dagId))?.deployment;
    if (!deployment) return undefined;
    const backlog = [...(last?.backlog ?? []), requestSignal({ type: 'deploy', deployment })];
    return launch(deployment, last?.state ?? packLedger(replaceLostLedger(deployment, serverNow())), backlog);
  });
}

/** For a DAG with no Schedule yet. What an ended keeper left belongs to a DAG that was deleted. */
export async function startKeeper(temporal: Client, deployment: Deployment): Promise<void> {
  const signal = requestSignal({ type: 'nudge', expect: deployment.deployedAt });
  await signalService(temporal, keeperOf(deployment.plan.id), signal, () =>
    launch(deployment, packLedger({ ...createLedger(deployment), provisional: true })),
  );
}

function launch(deployment: Deployment, ledger: PackedLedger, backlog?: Signal[]): Launch<PackedLedger> {
  const argument: KeeperStart = { deployment, ledger, answers: [], backlog };
  return { workflowType: WORKFLOW_TYPES.keeper, taskQueue: taskQueue(deployment.project), state: ledger, argument };
}
