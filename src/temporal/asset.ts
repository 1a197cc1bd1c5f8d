import { randomUUID } from 'node:crypto';
import type { Client } from '@temporalio/client';
import { ASSET_SIGNALS, type AssetStart, createAsset, seenAfter } from '../asset/asset.js';
import { migrateAsset } from '../asset/migrate.js';
import { assetId, taskQueue, WORKFLOW_TYPES } from '../protocol/names.js';
import type { AssetEvent } from '../protocol/report.js';
import type { Signal } from '../protocol/standing.js';
import { readStanding, signalStanding } from './standing.js';

const assetOf = (project: string, name: string) => ({ workflowId: assetId(project, name), migrate: migrateAsset });

export const readAsset = (temporal: Client, project: string, name: string) =>
  readStanding(temporal, assetOf(project, name));

export function announceAsset(temporal: Client, project: string, event: AssetEvent): Promise<void> {
  return signalAsset(temporal, project, event.asset, { name: ASSET_SIGNALS.announce, payload: event });
}

export async function subscribeToAsset(temporal: Client, project: string, name: string, dagId: string): Promise<void> {
  const asset = await readAsset(temporal, project, name);
  if (asset?.open && asset.state.consumers.some((consumer) => consumer.dagId === dagId)) return;
  await signalAsset(temporal, project, name, { name: ASSET_SIGNALS.subscribe, payload: dagId });
}

async function signalAsset(temporal: Client, project: string, name: string, signal: Signal): Promise<void> {
  await signalStanding(temporal, assetOf(project, name), signal, (remains) => {
    const state = remains?.state ?? createAsset(project, name, randomUUID());
    const seen = remains ? seenAfter(remains.argument as AssetStart, remains.handled) : [];
    const argument: AssetStart = { state, seen, backlog: remains?.backlog };
    return { workflowType: WORKFLOW_TYPES.asset, taskQueue: taskQueue(project), state, argument };
  });
}
