import { join } from 'node:path';
import type { Json } from '../plan/json.js';
import { LOOPBACK } from './ports.js';

/** Together with the pragmas, these run a chain of tasks nearly four times as fast as the server's defaults. */
const TUNED_CONFIG = {
  'system.enableActivityEagerExecution': true,
  'history.transferProcessorMaxPollRPS': 2000,
  'matching.numTaskqueueReadPartitions': 1,
  'matching.numTaskqueueWritePartitions': 1,
};

/** `synchronous=NORMAL` survives a killed process, but a power cut can lose the last commits. */
const TUNED_PRAGMAS = ['journal_mode=WAL', 'synchronous=NORMAL'];

export interface ServerSettings {
  /** Default: a free one. */
  port?: number;
  /** The port of Temporal's own UI, which is off without one. */
  uiPort?: number;
  /** Where the database lives. Without it, everything is in memory and ends with the server. */
  dataDir?: string;
  /** Default true. False gives the server as Temporal ships it. */
  tuned?: boolean;
  /** More of Temporal's dynamic config, which wins over ours. */
  dynamicConfig?: Record<string, Json>;
}

export function serverArguments(settings: ServerSettings & { port: number }): string[] {
  const { port, uiPort, dataDir, tuned = true, dynamicConfig } = settings;
  const config = { 'frontend.enableServerVersionCheck': false, ...(tuned && TUNED_CONFIG), ...dynamicConfig };
  return [
    ['server', 'start-dev', '--ip', LOOPBACK, '--port', String(port), '--log-level', 'error'],
    uiPort === undefined ? ['--headless'] : ['--ui-port', String(uiPort)],
    dataDir === undefined ? [] : ['--db-filename', join(dataDir, 'temporal.db')],
    ...Object.entries(config).map(([key, value]) => ['--dynamic-config-value', `${key}=${JSON.stringify(value)}`]),
    ...(tuned && dataDir !== undefined ? TUNED_PRAGMAS : []).map((pragma) => ['--sqlite-pragma', pragma]),
  ].flat();
}
