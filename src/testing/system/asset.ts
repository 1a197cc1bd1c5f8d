import { assetId } from '../../protocol/names.js';
import type { AssetEvent } from '../../protocol/report.js';
import type { Signal } from '../../protocol/service.js';
import { tellKeeper } from './requests.js';
import { PROJECT, type Server, throughJson } from './server.js';
import { Workflow } from './workflow.js';
import {
  ASSET_SIGNALS,
  type AssetStart,
  createAsset,
  delivered,
  migrateAsset,
  nextDeliveries,
  seenAfter,
  takeMessage,
} from '../../core/asset/index.js';

/** Stands where `tempodagAsset` does. */
class AssetWorkflow extends Workflow {
  private readonly asset: AssetStart;
  private readonly handled: Signal[] = [];

  constructor(
    server: Server,
    private readonly argument: AssetStart,
  ) {
    super(server, assetId(PROJECT, argument.state.name), argument.backlog);
    this.asset = { state: migrateAsset(argument.state), seen: [...argument.seen] };
  }

  /** What can be read from its memo and its history. */
  readLastState(): AssetStart {
    return { state: throughJson(this.asset.state), seen: seenAfter(this.argument, this.handled), backlog: this.unread };
  }

  protected read(signal: Signal): void {
    this.handled.push(signal);
    const message = this.readOrWarn('asset', signal);
    if (message) takeMessage(this.asset, message);
  }

  protected decide(): void {
    const { asset, server } = this;
    if (this.historyIsLong) return this.continueAsNew(asset, (next) => new AssetWorkflow(server, next));
    for (const { receipt, request } of nextDeliveries(asset.state)) {
      tellKeeper(this, receipt.to, request, (exists) => delivered(asset.state, receipt, exists));
    }
  }
}

export const findAsset = (server: Server, name: string) =>
  server.workflows.get(assetId(PROJECT, name)) as AssetWorkflow | undefined;

/** Starts or revives the asset if it is not open. */
export function signalAsset(server: Server, name: string, signal: Signal): true {
  let workflow = findAsset(server, name);
  if (!workflow?.isOpen) {
    if (workflow) server.emit({ type: 'revived', id: workflow.id });
    const start = workflow?.readLastState() ?? { state: createAsset(PROJECT, name, server.newId()), seen: [] };
    workflow = new AssetWorkflow(server, start);
  }
  if (signal.name === ASSET_SIGNALS.announce) server.emit({ type: 'announced', event: signal.payload as AssetEvent });
  workflow.accept(signal);
  return true;
}
