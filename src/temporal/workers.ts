// Which workers a project has now, and which DAGs they have loaded.
import type { Client } from '@temporalio/client';
import { optionalTsToMs } from '@temporalio/common';
import { serverNow } from '../base/clock.js';
import { taskQueue } from '../protocol/names.js';
import { workerKey, workersFolder } from '../store/keys.js';
import type { Store } from '../store/store.js';
import { DAY } from '../timetable/units.js';
import { type Poller, recentPollers } from './pollers.js';

export const WORKER_HEARTBEAT_MS = 5000;
/** What a worker of an earlier release keeps to. */
const SDK_HEARTBEAT_MS = 60_000;
const MISSED_BEATS = 3;
/** A stopping worker's last poll ends about when it says so. */
const STOPPING_MS = 3000;
const RUNNING = 1;

export interface Heartbeat {
  identity: string;
  at: number;
  running: boolean;
  /** Since the one before. */
  gap?: number;
}

/** Temporal lists a poller for minutes after its end. Its heartbeats tell sooner, unless it has polled since. */
export function hasStopped({ identity, polledAt }: Poller, heartbeats: Heartbeat[], now: number): boolean {
  const own = heartbeats.filter((heartbeat) => heartbeat.identity === identity);
  const isLast = ({ at, running, gap = SDK_HEARTBEAT_MS }: Heartbeat) => {
    if (!running) return polledAt <= at + STOPPING_MS;
    const dueBy = at + MISSED_BEATS * Math.max(gap, WORKER_HEARTBEAT_MS);
    return now > dueBy && polledAt <= dueBy;
  };
  return own.length > 0 && own.every(isLast);
}

async function readHeartbeats(temporal: Client, queue: string): Promise<Heartbeat[]> {
  const request = { namespace: temporal.options.namespace, query: `TaskQueue = ${JSON.stringify(queue)}` };
  const { workersInfo } = await temporal.workflowService.listWorkers(request);
  return workersInfo.map(({ workerHeartbeat: beat }) => ({
    identity: beat?.workerIdentity ?? '',
    at: optionalTsToMs(beat?.heartbeatTime) ?? 0,
    running: Number(beat?.status) === RUNNING,
    gap: optionalTsToMs(beat?.elapsedSinceLastHeartbeat),
  }));
}

/** The identities of the workers on the project's default queue. */
export async function liveWorkers(temporal: Client, project: string): Promise<string[]> {
  const queue = taskQueue(project);
  const [pollers, heartbeats] = await Promise.all([
    recentPollers(temporal, queue, 'workflow'),
    // Older servers keep none.
    readHeartbeats(temporal, queue).catch(() => []),
  ]);
  return pollers.filter((poller) => !hasStopped(poller, heartbeats, serverNow())).map(({ identity }) => identity);
}

/** What a worker leaves in the store after each load. */
export interface WorkerLoad {
  dagIds: string[];
  /** Those of them whose files no longer load, and that go on with their last good code. */
  outdated: string[];
}

interface Place {
  temporal: Client;
  store: Store;
  project: string;
}

export const saveLoad = ({ store, project }: Place, identity: string, load: WorkerLoad): Promise<void> =>
  store.put(workerKey(project, identity), JSON.stringify(load));

export async function readLoad({ store, project }: Place, identity: string): Promise<WorkerLoad | undefined> {
  const saved = await store.get(workerKey(project, identity));
  return saved && (JSON.parse(saved.toString()) as WorkerLoad);
}

/** Removes what workers that are long gone have left. */
export async function forgetLoads({ temporal, store, project }: Place): Promise<void> {
  const old: string[] = [];
  for await (const { key, modifiedAt } of store.list(workersFolder(project))) {
    if (modifiedAt < Date.now() - DAY) old.push(key);
  }
  if (old.length === 0) return;
  const live = (await liveWorkers(temporal, project)).map((identity) => workerKey(project, identity));
  await store.delete(old.filter((key) => !live.includes(key)));
}
