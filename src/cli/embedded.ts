import { TempodagError } from '../base/errors.js';
import { packagePath } from '../base/package-path.js';
import { startServer, type Server, type ServerOptions } from '../server/server.js';
import { note, warn } from './output.js';
import type { ClientOptions } from '../protocol/client-options.js';

interface Embedded extends Server {
  /** Rejects when the server has ended. */
  died: Promise<never>;
}

/** Starts the server of `run` or `dev`, and points this process and its tasks at it instead of any cluster. */
export async function startEmbedded(flags: ClientOptions, options: ServerOptions = {}): Promise<Embedded> {
  for (const name of ['address', 'namespace', 'profile'] as const) {
    if (flags[name] !== undefined) warn(`--${name} has no effect here: this command starts a server of its own.`);
  }
  for (const name of Object.keys(process.env)) {
    if (/^TEMPORAL_(API_KEY|ENV|TLS|PROFILE|CODEC|GRPC_META)/.test(name)) delete process.env[name];
  }
  const server = await startServer({ ...options, onMessage: note });
  Object.assign(process.env, {
    TEMPORAL_ADDRESS: server.address,
    TEMPORAL_NAMESPACE: 'default',
    // There is no such file, so no profile applies.
    TEMPORAL_CONFIG_FILE: packagePath('no-profiles.toml'),
  });
  const died = server.exited.then((): never => {
    throw new TempodagError(
      'unreachable',
      `The Temporal server at ${server.address} has ended. Run the command again.`,
    );
  });
  died.catch(() => {});
  return { ...server, died };
}
