import { randomUUID } from 'node:crypto';
import type { Client } from '@temporalio/client';
import { assetId, taskQueue, WORKFLOW_TYPES } from '../protocol/names.js';
import { isSubscribed } from '../protocol/outbox.js';
import type { AssetEvent } from '../protocol/report.js';
import type { Signal } from '../protocol/service.js';
import { readService, signalService } from './service.js';
import { ASSET_SIGNALS, type AssetStart, createAsset, seenAfter, migrateAsset } from '../core/asset/index.js';

const assetOf = (project: string, name: string) => ({ workflowId: assetId(project, name), migrate: migrateAsset });

export const readAsset = (temporal: Client, project: string, name: string) =>
  readService(temporal, assetOf(project, name));

export function announceAsset(temporal: Client, project: string, event: AssetEvent): Promise<void> {
  return signalAsset(temporal, project, event.asset, { name: ASSET_SIGNALS.announce, payload: event });
}

export async function subscribeToAsset(temporal: Client, project: string, name: string, dagId: string): Promise<void> {
  const asset = await readAsset(temporal, project, name);
  if (asset?.open && isSubscribed(asset.state.outbox, dagId)) return;
  await signalAsset(temporal, project, name, { name: ASSET_SIGNALS.subscribe, payload: dagId });
}

async function signalAsset(temporal: Client, project: string, name: string, signal: Signal): Promise<void> {
  await signalService(temporal, assetOf(project, name), signal, (last) => {
    const state = last?.state ?? createAsset(project, name, randomUUID());
    const seen = last ? seenAfter(last.argument as AssetStart, last.handled) : [];
    const argument: AssetStart = { state, seen, backlog: last?.backlog };
    return { workflowType: WORKFLOW_TYPES.asset, taskQueue: taskQueue(project), state, argument };
  });
}
