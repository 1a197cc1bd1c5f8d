import type { Request } from '../../protocol/requests.js';
import type { Plan } from '../../protocol/plan.js';
import { POOL_SIGNALS, resizeMessage } from '../../protocol/pool.js';
import { FORMAT } from '../../protocol/release.js';
import type { AssetEvent } from '../../protocol/report.js';
import type { Signal } from '../../protocol/service.js';
import { signalAsset } from './asset.js';
import { findKeeper, KeeperWorkflow, signalKeeper } from './keeper.js';
import { signalPool } from './pool.js';
import { requestSignal } from './requests.js';
import { keepFiring } from './schedule.js';
import { PROJECT, Server } from './server.js';
import { stopAhead } from './stop-ahead.js';
import type { WorkerEnd } from './workers.js';
import type { Deployment } from '../../protocol/deployment.js';
import { ASSET_SIGNALS } from '../../core/asset/index.js';
import { createLedger, type Ledger, packLedger, unpackLedger } from '../../core/keeper/index.js';
import { waitsOf } from '../../protocol/reads.js';

/** A whole project in one process, with what a client or an operator can do to it. `clock.step()` moves it on. */
export class System extends Server {
  signalKeeper(dagId: string, signal: Signal): boolean {
    return signalKeeper(this, dagId, signal);
  }

  /** A copy of the ledger that the keeper last published. */
  readLedger(dagId: string): Ledger | undefined {
    const memo = findKeeper(this, dagId)?.readMemo();
    return memo && unpackLedger(memo);
  }

  /** In the order of a real deploy. */
  deploy(plans: Plan[]): void {
    for (const pool of plans.flatMap(({ pools }) => pools)) {
      signalPool(this, pool, { name: POOL_SIGNALS.resize, payload: resizeMessage(pool) });
    }
    for (const plan of plans) this.deployDag(plan);
    for (const { dag, task } of plans.flatMap(({ tasks }) => tasks.flatMap(waitsOf))) {
      if (task !== undefined) this.tell(dag, { type: 'track', tasks: [task] });
    }
  }

  /** A deploy of one DAG whose client is killed just before, or just after, it writes the Schedule. */
  deployAndDie(plan: Plan, when: 'before' | 'after'): void {
    if (this.schedules.get(plan.id)?.deployment.retired) return;
    this.deployDag(plan, when);
  }

  /** As `deploy --prune` does to a DAG that it does not find. */
  retire(dagId: string): void {
    const schedule = this.schedules.get(dagId);
    if (!schedule || schedule.deployment.retired) return;
    const deployedAt = Math.max(this.now, schedule.deployment.deployedAt) + 1;
    schedule.deployment = { ...schedule.deployment, deployedAt, retired: true };
    this.emit({ type: 'retired', dagId });
    this.setPaused(dagId, true, false);
    this.tell(dagId, { type: 'deploy', deployment: schedule.deployment });
  }

  /** A person's request. False if there is no such DAG. */
  request(dagId: string, request: Request): boolean {
    const id = this.newId();
    if (!this.signalKeeper(dagId, requestSignal(request, id))) return false;
    const unattended = !this.workers.areUp;
    this.emit({ type: 'requested', dagId, id, request, unattended });
    if (unattended) stopAhead(findKeeper(this, dagId)!, id, request);
    return true;
  }

  /** Through Temporal's own CLI, the keeper is not `told`. */
  setPaused(dagId: string, paused: boolean, told = true): void {
    const schedule = this.schedules.get(dagId);
    if (!schedule) return;
    schedule.paused = paused;
    this.emit({ type: 'paused', dagId, paused });
    if (told) this.tell(dagId, { type: 'nudge' });
  }

  announce(event: AssetEvent): void {
    signalAsset(this, event.asset, { name: ASSET_SIGNALS.announce, payload: event });
  }

  /** Ends the running jobs, and leaves no worker for that many milliseconds. */
  stopWorkers(downFor: number, how: WorkerEnd): void {
    this.emit({ type: 'workers_stopped', downFor, how });
    this.workers.stop(downFor, how);
  }

  /** For that many milliseconds no worker reaches Temporal. Their jobs go on, and are in touch again `lag` later. */
  cutOffWorkers(lasts: number, lag: number): void {
    this.emit({ type: 'workers_cut_off', lasts, lag });
    this.workers.cutOff(lasts, lag);
  }

  private deployDag(plan: Plan, killed?: 'before' | 'after'): void {
    const schedule = this.schedules.get(plan.id);
    const old = schedule?.deployment;
    const deployedAt = Math.max(this.now, (old?.deployedAt ?? 0) + 1);
    const isCurrent = old?.plan.version === plan.version && !old.retired;
    const deployment: Deployment = isCurrent ? old : { format: FORMAT, project: PROJECT, plan, deployedAt };
    if (!old) {
      const ledger = packLedger({ ...createLedger(deployment), provisional: true });
      new KeeperWorkflow(this, { deployment, ledger, answers: [] });
    }
    if (!isCurrent) this.tell(plan.id, { type: 'nudge', expect: deployedAt });
    for (const asset of plan.onAssets?.assets ?? []) {
      signalAsset(this, asset, { name: ASSET_SIGNALS.subscribe, payload: plan.id });
    }
    if (killed === 'before') return;
    if (isCurrent) return this.tell(plan.id, { type: 'deploy', deployment });
    if (old?.plan.version !== plan.version) this.emit({ type: 'deployed', plan });
    const written = Object.assign(schedule ?? { paused: false, patches: [], skipped: 0 }, { deployment });
    this.schedules.set(plan.id, written);
    keepFiring(this, written);
    if (killed) return;
    this.tell(plan.id, { type: 'deploy', deployment });
    if (old?.retired) this.setPaused(plan.id, false);
  }

  private tell(dagId: string, request: Request): void {
    this.signalKeeper(dagId, requestSignal(request, this.newId()));
  }
}
