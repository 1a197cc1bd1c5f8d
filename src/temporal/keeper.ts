import { randomUUID } from 'node:crypto';
import type { Client } from '@temporalio/client';
import { serverNow } from '../base/clock.js';
import { type Envelope, type Request, REQUEST_SIGNAL } from '../protocol/requests.js';
import { keeperId, taskQueue, WORKFLOW_TYPES } from '../protocol/names.js';
import { FORMAT } from '../protocol/release.js';
import type { Signal } from '../protocol/service.js';
import { describeIfAny } from './describe.js';
import { restoreFromCopy } from './ledger-copy.js';
import { readSchedule } from './schedule.js';
import {
  type LastState,
  type Launch,
  readLastState,
  readService,
  signalService,
  startService,
  UnreadableState,
} from './service.js';
import type { Deployment } from '../protocol/deployment.js';
import {
  createLedger,
  type KeeperStart,
  type Ledger,
  migrateLedger,
  type PackedLedger,
  packLedger,
  replaceLostLedger,
  unpackLedger,
} from '../core/keeper/index.js';

const keeperOf = (dagId: string) => ({ workflowId: keeperId(dagId), migrate: migrateLedger });

function unlessUnreadable(error: unknown): UnreadableState {
  if (error instanceof UnreadableState) return error;
  throw error;
}

/** If the ledger cannot be read, `unreadable` says why, and `state` is one with no runs and that warning. */
export async function readKeeper(temporal: Client, dagId: string) {
  const keeper = await readService(temporal, keeperOf(dagId)).catch(unlessUnreadable);
  if (!(keeper instanceof UnreadableState)) {
    return keeper && { ...keeper, state: unpackLedger(keeper.state), unreadable: undefined };
  }
  const deployment = (await readSchedule(temporal, dagId))?.deployment;
  if (!deployment) return undefined;
  const unreadable =
    `The ledger of "${dagId}" cannot be read, so its runs are not shown. ${keeper.reason} ` +
    `A worker can read it even so. If none does, run \`temporal workflow terminate --workflow-id ${keeperId(dagId)}\` ` +
    `to restore it from the store's copy, or \`tempodag delete ${dagId}\`.`;
  const now = serverNow();
  const state: Ledger = { ...replaceLostLedger(deployment, now), warnings: [{ message: unreadable, at: now }] };
  return { ...keeper.of, behind: undefined, state, unreadable };
}

/** The ledger that an ended execution left, and the signals that it never read. Undefined if they are lost. */
export async function readEndedKeeper(temporal: Client, dagId: string, execution: string) {
  const last = await readLastState(temporal, keeperOf(dagId), execution).catch(unlessUnreadable);
  if (!last || last instanceof UnreadableState || last.state.restoring) return undefined;
  return { ledger: last.state, backlog: last.backlog };
}

export function requestSignal(request: Request, id: string = randomUUID()): Signal {
  return { name: REQUEST_SIGNAL, payload: { format: FORMAT, id, request } satisfies Envelope };
}

/** A keeper that was ended or deleted comes back with its ledger. False if there is no such DAG. */
export async function signalKeeper(temporal: Client, dagId: string, signal: Signal): Promise<boolean> {
  const sent = await signalService(temporal, keeperOf(dagId), signal, (last) => revive(temporal, dagId, last)).catch(
    unlessUnreadable,
  );
  if (!(sent instanceof UnreadableState)) return sent;
  const plan = await revive(temporal, dagId, undefined, sent.of.execution);
  if (plan) await startService(temporal, keeperId(dagId), signal, plan);
  return plan !== undefined;
}

/** `execution` is one whose ledger could not be read here. */
async function revive(temporal: Client, dagId: string, last?: LastState<PackedLedger>, execution?: string) {
  const deployment = (await readSchedule(temporal, dagId))?.deployment;
  if (!deployment) return undefined;
  // A keeper reads no signal until it has its ledger.
  const unread = [...(last?.state.restoring ? last.handled : []), ...(last?.backlog ?? [])];
  const backlog = [...unread, requestSignal({ type: 'deploy', deployment })];
  if (last) return launch(deployment, last.state, backlog);
  // Until a worker has looked in its own store, this is what clients see.
  const copy = await restoreFromCopy(temporal, deployment).catch(() => undefined);
  const ledger = copy ?? replaceLostLedger(deployment, serverNow());
  return launch(deployment, packLedger({ ...ledger, restoring: { execution } }), backlog);
}

/** For a DAG with no Schedule yet. What an ended keeper left belongs to a DAG that was deleted. */
export async function startKeeper(temporal: Client, deployment: Deployment): Promise<void> {
  const signal = requestSignal({ type: 'nudge', expect: deployment.deployedAt });
  const workflowId = keeperId(deployment.plan.id);
  // `delete` erases the copy, so one that is there was left by a DAG whose Schedule and keeper were both lost.
  const copy = (await describeIfAny(temporal, workflowId)) ? undefined : await restoreFromCopy(temporal, deployment);
  const ledger = packLedger(copy ?? { ...createLedger(deployment), provisional: true });
  await startService(temporal, workflowId, signal, launch(deployment, ledger));
}

function launch(deployment: Deployment, ledger: PackedLedger, backlog?: Signal[]): Launch<PackedLedger> {
  const argument: KeeperStart = { deployment, ledger, answers: [], backlog };
  return {
    workflowType: WORKFLOW_TYPES.keeper,
    taskQueue: taskQueue(deployment.project),
    state: ledger,
    argument,
  };
}
