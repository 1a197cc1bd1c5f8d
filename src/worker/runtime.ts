import { once } from 'node:events';
import { createServer } from 'node:net';
import { DefaultLogger, type LogEntry, Runtime } from '@temporalio/worker';
import { TempodagError } from '../base/errors.js';
import { keepHeapsSmall } from '../base/heap.js';
import { HISTOGRAM_BUCKETS } from './observe/metrics.js';
import { WORKER_HEARTBEAT_MS } from '../temporal/workers.js';

/** The same trouble is passed on again no sooner than this. */
const REPEAT_AFTER_MS = 60_000;
/** Warnings about what is routine here: a failed run, a cancelled task, a call that is retried, a ledger past 2 KB. */
const ROUTINE =
  /^(Workflow failed|Activity failed|No workflows registered)|not found|heartbeat|gRPC call \w+ retried|Network error|memo with size that exceeded the warning|untracked local activity|shutdown/i;

const listeners = new Set<(message: string) => void>();
const forwardedAt = new Map<string, number>();
let installed: { metricsPort?: number } | undefined;

function forward({ level, message, meta }: LogEntry, verbose: boolean): void {
  // Without the ids and numbers that differ from one time to the next.
  const subject = message.replace(/[\da-f-]{36}|\d+/g, '');
  const repeated = Date.now() - (forwardedAt.get(subject) ?? 0) < REPEAT_AFTER_MS;
  if (!verbose && (repeated || (level === 'WARN' && ROUTINE.test(message)))) return;
  if (forwardedAt.size > 100) forwardedAt.clear();
  forwardedAt.set(subject, Date.now());
  const { workflowId, error, failure } = (meta ?? {}) as Record<string, unknown>;
  const line = ['Temporal', workflowId, message, error ?? failure].filter(Boolean).map(String).join(': ');
  for (const listener of listeners) listener(line.replace(/\s+/g, ' ').slice(0, verbose ? undefined : 500));
}

/** The SDK reports a port in use only as a failure of its native code. */
async function checkPort(host: string, port: number): Promise<void> {
  const server = createServer();
  try {
    await once(server.listen(port, host), 'listening');
    await once(server.close(), 'close');
  } catch (cause) {
    const reason = (cause as NodeJS.ErrnoException).code;
    throw new TempodagError('bad_input', `Cannot serve metrics on port ${port} (${reason}). Choose another.`, {
      cause,
    });
  }
}

/**
 * Sets up the SDK, which has one runtime for each process, and passes on what it logs until the result is called.
 * `TEMPODAG_DEBUG` lets everything through.
 */
export async function useRuntime(metricsPort: number | undefined, notify: (message: string) => void) {
  const host = process.env.TEMPODAG_METRICS_HOST?.trim() || '127.0.0.1';
  if (!installed && metricsPort !== undefined) await checkPort(host, metricsPort);
  if (!installed) {
    keepHeapsSmall('worker');
    const verbose = Boolean(process.env.TEMPODAG_DEBUG);
    const prometheus = {
      bindAddress: `${host.includes(':') ? `[${host}]` : host}:${metricsPort}`,
      useSecondsForDurations: true,
      histogramBucketOverrides: HISTOGRAM_BUCKETS,
    };
    Runtime.install({
      logger: new DefaultLogger(verbose ? 'INFO' : 'WARN', (entry) => forward(entry, verbose)),
      // Whoever starts the worker decides what a signal means.
      shutdownSignals: [],
      workerHeartbeatInterval: WORKER_HEARTBEAT_MS,
      telemetryOptions: {
        logging: { forward: {}, filter: { core: 'WARN' } },
        metrics: metricsPort === undefined ? undefined : { prometheus },
      },
    });
    installed = { metricsPort };
  } else if (metricsPort !== undefined && metricsPort !== installed.metricsPort) {
    throw new TempodagError('bad_input', 'Only the first worker of a process can choose the port for metrics.');
  }
  listeners.add(notify);
  return () => void listeners.delete(notify);
}
