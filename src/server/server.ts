import { spawn } from 'node:child_process';
import { resolve } from 'node:path';
import type { Duration } from '@temporalio/common';
import { TempodagError } from '../base/errors.js';
import { guardTree, HAS_SESSIONS } from '../base/process-tree.js';
import { proxyChannelArgs } from '../base/proxy.js';
import { checkDataVersion } from './data-version.js';
import { SERVER_ENV, serverArguments, type ServerSettings } from './arguments.js';
import { findTemporal } from './binary.js';
import { lockDataDir } from './data-lock.js';
import { freePort, LOOPBACK, requireFreePort } from './ports.js';

const DEFAULT_RETENTION = '3650 days';
const START_TIMEOUT_MS = 60_000;
const OUTPUT_KEPT = 2000;

export interface ServerOptions extends ServerSettings {
  /** How long closed workflows are kept. Default: ten years with a `dataDir`, and otherwise Temporal's one day. */
  retention?: Duration;
  /** Hears that the binary is being installed, which can take a minute. */
  onMessage?: (text: string) => void;
}

export interface Server {
  address: string;
  pid: number;
  /** Resolves when the process has ended, for whatever reason, to the last of what it printed. */
  exited: Promise<string>;
  stop(): Promise<void>;
}

/** Starts Temporal's dev server on loopback, and resolves once it serves. It never outlives this process. */
export async function startServer(options: ServerOptions = {}): Promise<Server> {
  // It picks free ports for its own parts, and ends if another program takes one before it listens there.
  return startOnce(options).catch((error: unknown) =>
    error instanceof EndedAtStart ? startOnce(options) : Promise.reject(error as Error),
  );
}

class EndedAtStart extends TempodagError {}

async function startOnce(options: ServerOptions): Promise<Server> {
  const binary = await findTemporal(options.onMessage);
  const fix = 'Stop what is using it, or choose another with --port.';
  if (options.port) await requireFreePort(options.port, 'the Temporal server', fix);
  if (options.uiPort) await requireFreePort(options.uiPort, "Temporal's UI", fix);
  const port = options.port || (await freePort());
  const dataDir = options.dataDir === undefined ? undefined : resolve(options.dataDir);
  const unlock = dataDir === undefined ? undefined : await lockDataDir(dataDir, port);
  try {
    if (dataDir !== undefined) await checkDataVersion(binary, dataDir);
  } catch (error) {
    unlock?.();
    throw error;
  }

  const { ready, ...launched } = launch(binary, serverArguments({ ...options, port, dataDir }), unlock);
  const server = { ...launched, address: `${LOOPBACK}:${port}` };
  try {
    await ready;
    const retention = options.retention ?? (dataDir && DEFAULT_RETENTION);
    if (retention) await setRetention(server.address, retention);
    return server;
  } catch (error) {
    await server.stop();
    throw error;
  }
}

function launch(binary: string, args: string[], onExit?: () => void) {
  // A group of its own keeps Ctrl-C from it, since runs need the server in order to end.
  const child = spawn(binary, args, {
    env: { ...SERVER_ENV, ...process.env },
    stdio: ['ignore', 'pipe', 'pipe'],
    detached: HAS_SESSIONS,
    windowsHide: true,
  });
  if (child.pid !== undefined) child.once('exit', guardTree(child.pid));

  let output = '';
  const keep = (text: string) => (output = (output + text).slice(-OUTPUT_KEPT));
  child.on('error', (error) => keep(error.message));
  child.stderr.setEncoding('utf8').on('data', keep);
  const exited = new Promise<string>((done) =>
    child.on('close', () => {
      onExit?.();
      done(output.trim());
    }),
  );

  const ready = new Promise<void>((done, fail) => {
    const refuse = (cause: string, Failure = TempodagError) =>
      fail(new Failure('unreachable', `The Temporal server (${binary}) did not start: ${cause}`));
    // It prints its address once it serves.
    child.stdout.setEncoding('utf8').on('data', (text: string) => /Server: /.test(keep(text)) && done());
    void exited.then((last) => refuse(last || 'it ended without a message.', EndedAtStart));
    setTimeout(refuse, START_TIMEOUT_MS, 'it gave no answer within a minute.').unref();
  });

  // Whatever it has acknowledged is committed, and its own shutdown waits seconds for long polls.
  const stop = async () => {
    child.kill('SIGKILL');
    await exited;
  };
  return { pid: child.pid ?? 0, ready, exited, stop };
}

async function setRetention(address: string, retention: Duration): Promise<void> {
  const [{ Connection }, { msToTs }] = await Promise.all([import('@temporalio/client'), import('@temporalio/common')]);
  const connection = await Connection.connect({ address, channelArgs: proxyChannelArgs(address) });
  try {
    const config = { workflowExecutionRetentionTtl: msToTs(retention) };
    await connection.workflowService.updateNamespace({ namespace: 'default', config });
  } finally {
    await connection.close();
  }
}
