// The server and its workers, and the harm done to them.
import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Proxy, startProxy } from '../proxy.js';
import type { Stage, Started } from '../stage.js';
import type { Execution } from './evidence.js';
import type { Fault } from './faults.js';

const WORKERS = 2;

function descendantsOf(root: number): number[] {
  const table = execFileSync('ps', ['-eo', 'pid=,ppid='], { encoding: 'utf8' }).trim().split('\n');
  const pairs = table.map((line) => line.trim().split(/\s+/).map(Number));
  const found = [root];
  for (const pid of found) for (const [child, parent] of pairs) if (parent === pid) found.push(child!);
  return found.slice(1);
}

/** Signals those of `pids` that descend from this process, and gives them. An id may have passed to a stranger. */
function signalOwn(pids: number[], signal: NodeJS.Signals): number[] {
  const own = descendantsOf(process.pid);
  return pids.filter((pid) => {
    try {
      return own.includes(pid) && process.kill(pid, signal);
    } catch {
      return false;
    }
  });
}

/** What is frozen when this process dies is killed with the rest of the stage. */
export class Cluster {
  /** Workers that ended though no fault killed them. */
  readonly crashes: string[] = [];
  /** By process id. Each reaches the server through a proxy of its own. */
  private readonly workers = new Map<number, Started & { proxy: Proxy }>();
  /** The faults that are not over, by the process that they hit. */
  private readonly open = new Map<number, Promise<void>>();
  private readonly proxies: Proxy[] = [];
  private readonly closing = new AbortController();
  private serverFault: Promise<void> | undefined;
  private failure: unknown;

  /** `cli` is the command line of the release that the workers run. */
  constructor(
    private readonly stage: Stage,
    private cli: string,
  ) {
    stage.atEnd(async () => {
      this.closing.abort();
      await Promise.all(this.open.values());
      await Promise.all(this.proxies.map((proxy) => proxy.close()));
    });
  }

  async start(): Promise<void> {
    await Promise.all(Array.from({ length: WORKERS }, () => this.startWorker()));
  }

  /** Replaces the workers one at a time, so that two releases serve side by side. Call it when it is whole. */
  async upgrade(cli: string): Promise<void> {
    this.cli = cli;
    for (const [pid, { kill }] of [...this.workers]) {
      this.workers.delete(pid);
      await Promise.all([kill('SIGTERM'), this.startWorker()]);
    }
  }

  get serverIsUp(): boolean {
    return this.serverFault === undefined;
  }

  /** Whether every fault is over. */
  get isWhole(): boolean {
    return this.open.size === 0;
  }

  /** Deals the fault while one of `running` runs, and returns without waiting for its end. False if it cannot yet. */
  strike(fault: Fault, running: Execution[]): boolean {
    if (this.failure) throw this.failure;
    const { action, target } = fault;
    const victim = running.findLast(
      ({ pid, worker }) => this.workers.has(worker) && !this.open.has(worker) && !this.open.has(pid),
    );
    if (!victim || !this.serverIsUp) return false;
    const pid = target === 'server' ? this.stage.serverPid() : target === 'child' ? victim.pid : victim.worker;
    const pids = target === 'machine' ? [pid, ...descendantsOf(pid)] : [pid];
    const hit = action === 'cut' ? pids : signalOwn(pids, action === 'kill' ? 'SIGKILL' : 'SIGSTOP');
    if (hit.length === 0) return false;
    if (action === 'kill') this.workers.delete(pid);
    if (action === 'cut') this.workers.get(pid)!.proxy.cut();

    const over = this.recover(fault, hit)
      .catch((error: unknown) => void (this.failure ??= error))
      .then(() => {
        this.open.delete(pid);
        if (target === 'server') this.serverFault = undefined;
      });
    this.open.set(pid, over);
    if (target === 'server') this.serverFault = over;
    return true;
  }

  private async recover({ action, target, ms }: Fault, hit: number[]): Promise<void> {
    const { signal } = this.closing;
    await sleep(ms, undefined, { signal }).catch(() => {});
    if (action === 'freeze') signalOwn(hit, 'SIGCONT');
    else if (action === 'cut') this.workers.get(hit[0]!)?.proxy.mend();
    else if (signal.aborted) return;
    else if (target === 'server') await this.stage.restartServer();
    else if (target === 'worker') await this.startWorker();
  }

  /** A worker that finds no server as it starts exits, and is started again, as a service manager would do. */
  private async startWorker(): Promise<void> {
    const proxy = await startProxy(this.stage.address);
    this.proxies.push(proxy);
    for (let tries = 1; !this.closing.signal.aborted; tries++) {
      await this.serverFault;
      try {
        const started = await this.stage.startScript(this.cli, ['worker', '--address', proxy.address]);
        const { pid, ended, kill } = started;
        if (this.closing.signal.aborted) return await kill();
        this.workers.set(pid, { ...started, proxy });
        return void ended.then((how) => {
          if (!this.workers.delete(pid) || this.closing.signal.aborted) return;
          this.crashes.push(`A worker ended by itself: ${how}.`);
          this.startWorker().catch((error: unknown) => (this.failure ??= error));
        });
      } catch (error) {
        if (tries === 5) throw error;
      }
    }
  }
}
