import { poolId } from '../../protocol/names.js';
import { GRANTED_SIGNAL, type PoolSize } from '../../protocol/pool.js';
import type { Signal } from '../../protocol/service.js';
import { callActivity, sendSignal } from './calls.js';
import { type Execution, PROJECT, type Server, throughJson } from './server.js';
import { Workflow } from './workflow.js';
import {
  isGone,
  type LatestPass,
  nextAudit,
  type Suspect,
  suspectsOf,
  takeAudit,
  memoOf,
  type PoolMemo,
  grant,
  newPool,
  nextGrant,
  type Notice,
  type Pool,
  type PoolStart,
  takeMessage,
  undeliverable,
} from '../../core/pool/index.js';

/** Stands where `tempodagPool` does. */
class PoolWorkflow extends Workflow {
  private readonly pool: Pool;
  private readonly repeats: Notice[] = [];
  private auditing = false;

  constructor(server: Server, { pool, backlog }: PoolStart) {
    super(server, poolId(PROJECT, pool.name), backlog);
    this.pool = pool;
  }

  readMemo(): PoolMemo {
    return throughJson(memoOf(this.pool));
  }

  protected read(signal: Signal): void {
    const message = this.readOrWarn('pool', signal);
    if (message) this.repeats.push(...takeMessage(this.pool, message, this.server.now));
  }

  protected decide(): void {
    const { pool, server } = this;
    if (this.historyIsLong) {
      if (this.pendingCalls === 0) this.continueAsNew({ pool }, (next) => new PoolWorkflow(server, next));
      return;
    }
    for (const notice of [...this.repeats.splice(0), ...grant(pool, server.now)]) {
      const { runId, ...payload } = notice;
      sendSignal(this, runId, { name: GRANTED_SIGNAL, payload }, (found) => found || undeliverable(pool, notice));
    }
    this.wakeBy(nextGrant(pool));
    if (this.auditing) return;
    const auditAt = nextAudit(pool);
    if (auditAt <= server.now) this.audit();
    else this.wakeBy(auditAt);
  }

  private audit(): void {
    const { pool, server } = this;
    const suspects = suspectsOf(pool, server.now);
    this.auditing = true;
    callActivity(this, {
      attempts: 1,
      perform: () => suspects.filter((suspect) => hasGone(server, suspect)).map(({ chain }) => chain),
      done: (gone = []) => {
        takeAudit(pool, suspects, gone, server.now);
        this.auditing = false;
      },
    });
  }
}

function hasGone(server: Server, suspect: Suspect): boolean {
  const latest = server.workflows.get(suspect.runId) as (Execution & LatestPass) | undefined;
  return isGone(suspect, latest, server.now);
}

export const findPool = (server: Server, name: string) =>
  server.workflows.get(poolId(PROJECT, name)) as PoolWorkflow | undefined;

/** Starts or revives the pool if it is not open. */
export function signalPool(server: Server, { name, ...size }: { name: string } & PoolSize, signal: Signal): true {
  let workflow = findPool(server, name);
  if (!workflow?.isOpen) {
    if (workflow) server.emit({ type: 'revived', id: workflow.id });
    const pool = workflow?.readMemo().pool ?? newPool(PROJECT, name, size);
    workflow = new PoolWorkflow(server, { pool, backlog: workflow?.unread });
  }
  workflow.accept(signal);
  return true;
}
