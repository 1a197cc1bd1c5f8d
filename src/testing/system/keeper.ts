import { type Envelope, REQUEST_SIGNAL } from '../../protocol/requests.js';
import { keeperId } from '../../protocol/names.js';
import type { Signal } from '../../protocol/service.js';
import { carryOut } from './keeper-commands.js';
import { requestSignal } from './requests.js';
import { type Server, throughJson } from './server.js';
import { Workflow } from './workflow.js';
import {
  DRAIN_MS,
  forgetInFlight,
  type Keeper,
  type KeeperStart,
  memoOf,
  openKeeper,
  type PackedLedger,
  successorOf,
  takeSignal,
  takeTurn,
} from '../../core/keeper/index.js';

/** Stands where `tempodagKeeper` does. */
export class KeeperWorkflow extends Workflow {
  readonly keeper: Keeper;
  private readonly inbox: Signal[] = [];
  private drainUntil = Infinity;

  constructor(server: Server, start: KeeperStart) {
    super(server, keeperId(start.deployment.plan.id), start.backlog);
    this.keeper = openKeeper(start, server.now);
  }

  /** The real one publishes in each workflow task, so its memo is never behind its ledger. */
  readMemo(): PackedLedger {
    return throughJson(memoOf(this.keeper.ledger));
  }

  /** Signals are read after results. */
  protected read(signal: Signal): void {
    this.inbox.push(signal);
  }

  protected decide(): void {
    const { keeper, server } = this;
    for (const signal of this.inbox.splice(0)) this.take(signal);
    if (this.historyIsLong) this.drainUntil = Math.min(this.drainUntil, server.now + DRAIN_MS);
    if (this.drainUntil === Infinity) {
      const { commands, wakeAt } = takeTurn(keeper, server.now);
      for (const command of commands) carryOut(this, keeper, command);
      // At a quiet moment, a shorter history is long enough.
      if (this.pendingCalls === 0 && server.draw('history_long', this.id)) this.continueAsSuccessor();
      else this.wakeBy(wakeAt);
    } else if (this.pendingCalls === 0 || server.now >= this.drainUntil) {
      if (this.pendingCalls > 0) forgetInFlight(keeper.ledger);
      this.continueAsSuccessor();
    } else {
      this.wakeBy(this.drainUntil);
    }
  }

  private continueAsSuccessor(): void {
    this.continueAsNew(successorOf(this.keeper), (next) => new KeeperWorkflow(this.server, next));
  }

  private take(signal: Signal): void {
    const { keeper, server } = this;
    takeSignal(keeper, signal, server.now);
    const message = this.readOrWarn('keeper', signal);
    if (message?.name !== REQUEST_SIGNAL) return;
    const { id, request } = message.payload as Envelope;
    server.emit({ type: 'answered', dagId: keeper.ledger.dag.id, id, request, answer: keeper.answers.get(id)! });
  }
}

export const findKeeper = (server: Server, dagId: string) =>
  server.workflows.get(keeperId(dagId)) as KeeperWorkflow | undefined;

/** Revives the keeper if it was ended. False if there is no such DAG. */
export function signalKeeper(server: Server, dagId: string, signal: Signal): boolean {
  let workflow = findKeeper(server, dagId);
  if (!workflow) return false;
  if (!workflow.isOpen) {
    const deployment = server.schedules.get(dagId)?.deployment;
    if (!deployment) return false;
    server.emit({ type: 'revived', id: workflow.id });
    const backlog = [...workflow.unread, requestSignal({ type: 'deploy', deployment }, server.newId())];
    workflow = new KeeperWorkflow(server, { deployment, ledger: workflow.readMemo(), answers: [], backlog });
  }
  workflow.accept(throughJson(signal));
  return true;
}
