import { randomUUID } from 'node:crypto';
import { CompleteAsyncError, Context } from '@temporalio/activity';
import { Client, Connection } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime, Worker, type WorkerOptions } from '@temporalio/worker';
import { packagePath } from '../../src/base/package-path.js';
import { cleanUpLater } from './cleanup.js';

/** A worker of plain Temporal in this process, with none of our codecs. `events` is what its code has noted. */
export async function otherApplication({ address }: { address: string }, options: Partial<WorkerOptions> = {}) {
  Runtime.install({
    logger: new DefaultLogger('ERROR', () => {}),
    telemetryOptions: { logging: { filter: 'off', forward: {} } },
  });
  const taskQueue = options.taskQueue ?? `other-${randomUUID()}`;
  const events: { event: string; id: string }[] = [];
  const activities = {
    note: (event) => Promise.resolve(void events.push(event)),
    measure: (text: string) => Promise.resolve(text.length),
    /** Sends no heartbeat, and never ends. */
    doze: () => Promise.reject(new CompleteAsyncError()),
    async beat() {
      const { info, heartbeat, sleep } = Context.current();
      const id = info.workflowExecution.workflowId;
      events.push({ event: 'began', id });
      try {
        for (;;) await sleep(100).then(heartbeat);
      } finally {
        events.push({ event: 'cancelled', id });
      }
    },
  };
  const connection = await NativeConnection.connect({ address });
  const worker = await Worker.create({
    connection,
    workflowsPath: packagePath('test/support/other-workflows.ts'),
    defaultHeartbeatThrottleInterval: '200ms',
    maxHeartbeatThrottleInterval: '200ms',
    ...options,
    activities: { ...activities, ...options.activities },
    taskQueue,
  });
  const running = worker.run();
  const temporal = new Client({ connection: await Connection.connect({ address }) });
  cleanUpLater(async () => {
    worker.shutdown();
    await running;
    await Promise.all([connection.close(), temporal.connection.close()]);
  });
  return {
    taskQueue,
    temporal,
    /** What was noted for the runs of this DAG, oldest first. */
    seen: (dagId: string) => events.filter(({ id }) => id.startsWith(`${dagId}/`)).map(({ event }) => event),
    ids: (dagId: string) => [...new Set(events.map(({ id }) => id))].filter((id) => id.startsWith(`${dagId}/`)),
    release: (workflowId: string) => temporal.workflow.getHandle(workflowId).signal('release'),
  };
}
