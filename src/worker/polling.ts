// All of the worker that needs Temporal's SDK, which takes long enough to load that a child process starts first.
import { readFileSync } from 'node:fs';
import { type InjectedSinks, NativeConnection, Runtime, type Worker, type WorkerOptions } from '@temporalio/worker';
import { localActivities, servedActivities } from '../../activities/system/index.js';
import { Lineage } from './observe/lineage.js';
import { Metrics } from './observe/metrics.js';
import { packagePath } from '../base/package-path.js';
import { DEFAULT_QUEUE, systemQueue, taskQueue } from '../protocol/names.js';
import type { ObserverSinks } from '../protocol/observation.js';
import { codecOf } from '../temporal/codec.js';
import { workerName } from '../temporal/worker-name.js';
import { openContext } from '../temporal/connect.js';
import { unreachable } from '../temporal/failures.js';
import { wakeOlder } from '../temporal/older.js';
import { STICKY_MS } from '../temporal/pollers.js';
import { readPoolUsage } from '../temporal/pools.js';
import { loadSettings } from '../temporal/settings.js';
import { readSchedule } from '../temporal/schedule.js';
import { versionsOf } from '../protocol/deployment.js';
import { DeployOrder } from './deploy-order.js';
import type { Dispatcher } from './dispatcher.js';
import { useRuntime } from './runtime.js';
import { storeAlerts } from './store-alerts.js';
import { workStarter } from './start-work.js';
import { WorkActivity } from '../../activities/work-activity.js';
import type { ClientOptions } from '../protocol/client-options.js';
import { forgetLoads, saveLoad } from '../temporal/workers.js';
import { within } from '../base/within.js';
import type { AttentionItem } from '../protocol/attention.js';
import { Client } from '@temporalio/client';
import { UntimedWorker } from './untimed-worker.js';

/** Tasks that a workflow task may start on this worker without a trip through the queue. */
const EAGER_TASKS = 32;

/**
 * The SDK gives most polls to the workflows that it ran last. In a backlog, a run that has begun would then take all
 * its later turns before a keeper that is overdue has had its first.
 */
const WORKFLOW_POLLS = {
  maxConcurrentWorkflowTaskPolls: 16,
  nonStickyToStickyPollRatio: 0.75,
  // An eager start needs a free one, or its run goes behind all the keepers that are due.
  maxConcurrentWorkflowTaskExecutions: 128,
};
/** More than for workflows, so that the starts which keepers ask for do not pile up. */
const SYSTEM_POLLS = 24;

/** Each takes about a third of a megabyte. The SDK would keep thousands, most of them keepers that sleep until tomorrow. */
const CACHED_WORKFLOWS = 500;

const PUBLISH_MS = 500;

export interface PollingOptions extends ClientOptions {
  readAttention?: () => Promise<AttentionItem[]>;
  path: string;
  concurrency: number;
  metricsPort?: number;
  build?: string;
  dispatcher: Dispatcher;
  notify(message: string): void;
  onWarning?(dagId: string, message: string): void;
  /** A Temporal worker has failed, and polls no more. */
  onFailure(error: unknown): void;
}

export type Polling = Awaited<ReturnType<typeof connectPolling>>;

/** The bundle reads these flags. They go after the first line, which is the SDK's version. */
function workflowBundle(hasCodec: boolean): WorkerOptions['workflowBundle'] {
  const flags = { tempodagHasCodec: hasCodec, tempodagKeepsStacks: Boolean(process.env.TEMPODAG_DEBUG) };
  const code = readFileSync(packagePath('dist', 'workflow-bundle.js'), 'utf8');
  return { code: code.replace('\n', `\nObject.assign(globalThis, ${JSON.stringify(flags)});`) };
}

/** Connects, and gives the means to serve queues. */
export async function connectPolling(options: PollingOptions) {
  const { build, concurrency, dispatcher, notify } = options;
  const context = await openContext(options, options.path);
  const { project, namespace, store } = context;
  let stopLogging: (() => void) | undefined;
  let connection: NativeConnection;
  let lineage: Lineage | undefined;
  try {
    lineage = Lineage.fromEnvironment(notify);
    stopLogging = await useRuntime(options.metricsPort, notify);
    connection = await NativeConnection.connect(loadSettings(options).connection).catch((error: Error) => {
      throw unreachable(context, error.message, error);
    });
  } catch (error) {
    stopLogging?.();
    await context.close();
    throw error;
  }

  const metrics = options.metricsPort === undefined ? undefined : new Metrics(Runtime.instance().metricMeter, project);
  const codec = codecOf(context.temporal);
  codec.onStoreFailure = storeAlerts(context.temporal, notify);
  const closed = new AbortController();
  void metrics?.watchPools(() => readPoolUsage(context.temporal, project), closed.signal);
  if (options.readAttention) void metrics?.watchAttention(options.readAttention, closed.signal);
  const deployOrder = new DeployOrder(async (dagId) => {
    const deployment = (await readSchedule(context.temporal, dagId))?.deployment;
    return deployment ? versionsOf(deployment) : [];
  });
  const startWork = workStarter({
    dispatcher,
    deployOrder,
    store,
    concurrency,
    notify,
    onQueueDelay: (request, queue, delay) => metrics?.queueDelay(request.run.dagId, queue, delay),
  });
  const { dataConverter, identity } = context.temporal.options;
  // A call on the worker's own connection takes less of this thread, but its retries cannot be set.
  const native = new Client({ connection, namespace, dataConverter, identity });
  const activity = new WorkActivity(startWork, { ...context, native }, closed.signal);
  const sinks: InjectedSinks<ObserverSinks> = {
    observer: {
      warn: { fn: (_, dagId, message) => options.onWarning?.(dagId, message) },
      observe: {
        fn(_, observation) {
          metrics?.observe(observation);
          lineage?.observe(observation);
        },
      },
    },
  };

  const forTasks = (queue: string, pinnedTo?: string): WorkerOptions => ({
    taskQueue: taskQueue(project, queue, pinnedTo),
    activities: { default: activity.run },
    maxConcurrentActivityTaskExecutions: concurrency,
    // The SDK would cancel tasks at shutdown. We drain them, and hand back what is left.
    shutdownGraceTime: '24 days',
  });
  const optionsFor = (queue: string): WorkerOptions[] =>
    queue === DEFAULT_QUEUE
      ? [
          {
            ...forTasks(queue),
            activities: { ...localActivities(native), default: activity.run },
            workflowBundle: workflowBundle(codec.user !== undefined),
            ...WORKFLOW_POLLS,
            maxCachedWorkflows: CACHED_WORKFLOWS,
            sinks,
            stickyQueueScheduleToStartTimeout: STICKY_MS,
            maxEagerActivityReservationsPerWorkflowTask: EAGER_TASKS,
          },
          {
            taskQueue: systemQueue(project),
            activities: servedActivities(context.temporal, native),
            maxConcurrentActivityTaskPolls: SYSTEM_POLLS,
            shutdownGraceTime: '1s',
          },
        ]
      : [forTasks(queue)];

  const served = new Set<string>();
  const workers = new Map<Worker, Promise<void>>();
  const finished = () => Promise.all(workers.values());

  /** It only informs the lists of DAGs, so a store that fails must not keep a worker from starting. */
  async function publishLoad(loaded: string[]): Promise<void> {
    const [first] = workers.keys();
    if (!first || !served.has(DEFAULT_QUEUE)) return;
    const { dagIds } = dispatcher;
    const fresh = new Set(loaded);
    const outdated = dagIds.filter((id) => !fresh.has(id));
    await within(PUBLISH_MS, saveLoad(context, first.options.identity, { dagIds, outdated }));
  }

  return {
    activity,
    /** Starts polling those of `queues` that it does not poll yet. */
    async serve(queues: string[], dagIds: string[]): Promise<void> {
      metrics?.startAtZero(dagIds);
      const added = [...new Set(queues)].filter((queue) => !served.has(queue));
      for (const queue of added) served.add(queue);
      // Runs that are pinned to no build go to any worker.
      const pinned = build === undefined ? [] : added.map((queue) => forTasks(queue, build));
      for (const own of [...added.flatMap(optionsFor), ...pinned]) {
        const worker = await UntimedWorker.create({
          connection,
          namespace,
          identity: workerName(build),
          dataConverter,
          ...own,
        });
        workers.set(worker, worker.run().catch(options.onFailure));
      }
      await publishLoad(dagIds);
      if (added.includes(DEFAULT_QUEUE)) void forgetLoads(context).catch(() => {});
      if (added.includes(DEFAULT_QUEUE)) void wakeOlder(context.temporal, project, closed.signal);
    },
    /** Takes no more work. Resolves once Temporal has the results of all that was taken. */
    async shutDown(): Promise<void> {
      for (const worker of workers.keys()) if (worker.getState() === 'RUNNING') worker.shutdown();
      await finished();
    },
    async close(): Promise<void> {
      closed.abort();
      stopLogging();
      // The SDK refuses to close a connection while a worker still tries to report through it.
      void finished().then(() => connection.close().catch(() => {}));
      await Promise.all([context.close(), lineage?.stop()]);
    },
  };
}
