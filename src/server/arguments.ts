import { join } from 'node:path';
import type { Json } from '../base/json.js';
import { LOOPBACK } from './ports.js';

/** Together with SQLite's write-ahead log, these run a chain of tasks nearly four times as fast as the server's defaults. */
const TUNED_CONFIG = {
  'system.enableActivityEagerExecution': true,
  'history.transferProcessorMaxPollRPS': 2000,
  // Writes then wait for the database and not for each other, and the server's queues read and write in batches.
  'history.shardIOConcurrency': 16,
  'matching.numTaskqueueReadPartitions': 1,
  'matching.numTaskqueueWritePartitions': 1,
  // The development server otherwise reads them from its database for each write of a memo.
  'system.forceSearchAttributesCacheRefreshOnRead': false,
  // The server's own worker runs the Schedules. When many are due at once, it would replay each that had waited 5 s.
  'worker.perNamespaceWorkerOptions': { StickyScheduleToStartTimeout: '60s', MaxConcurrentWorkflowTaskPollers: 32 },
};

/** Go collects garbage a quarter as often. */
export const SERVER_ENV = { GOGC: '400' };

const CLOSED_CONFIG = {
  'frontend.enableServerVersionCheck': false,
  // The HTTP API is always on, at a random port, and any web page could call it. Nothing of ours or Temporal's UI does.
  'frontend.httpAllowedHosts': [],
};

export interface ServerSettings {
  /** Default: a free one. */
  port?: number;
  /** The port of Temporal's own UI, which is off without one. */
  uiPort?: number;
  /** The port of its Prometheus metrics. Default: a free one. */
  metricsPort?: number;
  /** Where the database lives. Without it, everything is in memory and ends with the server. */
  dataDir?: string;
  /** Default true. False gives the server as Temporal ships it. */
  tuned?: boolean;
  /** Default true. With false, a commit survives a killed process, but not always a power cut. */
  synced?: boolean;
  /** More of Temporal's dynamic config, which wins over ours. */
  dynamicConfig?: Record<string, Json>;
}

export function serverArguments(settings: ServerSettings & { port: number }): string[] {
  const { port, uiPort, metricsPort, dataDir, tuned = true, synced = true, dynamicConfig } = settings;
  const config = { ...CLOSED_CONFIG, ...(tuned && TUNED_CONFIG), ...dynamicConfig };
  const pragmas = ['journal_mode=WAL', `synchronous=${synced ? 'FULL' : 'NORMAL'}`];
  return [
    ['server', 'start-dev', '--ip', LOOPBACK, '--port', String(port), '--log-level', 'error'],
    uiPort === undefined ? ['--headless'] : ['--ui-port', String(uiPort)],
    metricsPort === undefined ? [] : ['--metrics-port', String(metricsPort)],
    dataDir === undefined ? [] : ['--db-filename', join(dataDir, 'temporal.db')],
    ...Object.entries(config).map(([key, value]) => ['--dynamic-config-value', `${key}=${JSON.stringify(value)}`]),
    ...(tuned && dataDir !== undefined ? pragmas : []).map((pragma) => ['--sqlite-pragma', pragma]),
  ].flat();
}
