import { randomUUID } from 'node:crypto';
import { serverNowIso } from '../../base/clock.js';
import { TempodagError } from '../../base/errors.js';
import { isTooDeep, TOO_DEEP } from '../../base/json.js';
import { LIMITS } from '../../base/limits.js';
import type { AssetEvent } from '../../protocol/report.js';
import { suggest } from '../../base/suggest.js';
import { announceAsset, readAsset } from '../../temporal/asset.js';
import type { ClientContext } from '../../temporal/context.js';
import { mapCalls } from '../../temporal/map-calls.js';
import { projectDags } from './open-dag.js';
import type { AssetReport, EmitOptions } from '../types/index.js';
import { type DagHeader, refuse } from '../../core/keeper/index.js';

function assetNames(dags: DagHeader[]): string[] {
  const names = dags.flatMap(({ produces, onAssets }) => [
    ...produces.map(({ asset }) => asset),
    ...(onAssets?.assets ?? []),
  ]);
  return [...new Set(names)].sort();
}

export async function assets(ctx: ClientContext): Promise<AssetReport[]> {
  const dags = await projectDags(ctx);
  return mapCalls(assetNames(dags), async (name) => ({
    name,
    producers: dags.flatMap(({ id, produces }) =>
      produces.filter(({ asset }) => asset === name).map(({ taskId }) => ({ dagId: id, taskId })),
    ),
    consumers: dags.filter(({ onAssets }) => onAssets?.assets.includes(name)).map(({ id }) => id),
    lastUpdate: (await readAsset(ctx.temporal, ctx.project, name))?.state.last,
  }));
}

export async function emitAsset(ctx: ClientContext, name: string, { id, data }: EmitOptions): Promise<AssetEvent> {
  // Every event after the first would count as a repeat.
  if (id?.trim() === '') refuse('The id of an asset event is empty. Give each event an id of its own, or none.');
  if (isTooDeep(data)) refuse(`The data of an asset event ${TOO_DEEP}`);
  if (Buffer.byteLength(JSON.stringify([id, data])) > LIMITS.assetDataBytes) {
    refuse(`An asset event may carry at most ${LIMITS.assetDataBytes / 1024} KB. Pass a URI instead of the data.`);
  }
  // An event for a misspelt name would start nothing, and say nothing.
  if (!(await readAsset(ctx.temporal, ctx.project, name))) {
    const known = assetNames(await projectDags(ctx));
    const nearest = suggest(name, known);
    const hint = nearest ? `Did you mean "${nearest}"?` : 'See `tempodag assets`, or give the right --project.';
    if (!known.includes(name)) {
      throw new TempodagError('not_found', `No DAG in the project "${ctx.project}" uses an asset "${name}". ${hint}`);
    }
  }
  const at = serverNowIso();
  const event = { id: id ?? randomUUID(), asset: name, at, interval: { start: at, end: at }, data };
  await announceAsset(ctx.temporal, ctx.project, event);
  return event;
}
