import { loadClientConnectConfig, type ClientConnectConfig } from '@temporalio/envconfig';
import type { ClientOptions } from '../client/types.js';
import { TempodagError } from '../errors.js';

export interface Settings {
  namespace: string;
  /** Suits both a client's connection and a worker's. */
  connection: ClientConnectConfig['connectionOptions'] & { address: string };
}

/** Options first, then Temporal's standard variables, then its profile. */
export function loadSettings(options: ClientOptions): Settings {
  // Compose files and CI pass unset variables as empty ones, and an empty API key would turn TLS on.
  const variables = Object.entries(process.env).flatMap(([name, value]) =>
    value?.trim() ? [[name, value.trim()]] : [],
  );
  let config: ClientConnectConfig;
  try {
    config = loadClientConnectConfig({ profile: options.profile, overrideEnvVars: Object.fromEntries(variables) });
  } catch (cause) {
    // The rest of a TOML error quotes the file, which may hold an API key.
    const [reason] = (cause as Error).message.split('\n');
    throw new TempodagError(
      'bad_input',
      `Cannot read Temporal's settings: ${reason}. Check the profile and the TEMPORAL_* variables.`,
    );
  }
  const address = options.address?.trim() || config.connectionOptions.address || 'localhost:7233';
  if (!/^([\w.-]+|\[[\da-f:.]+\])(:\d{1,5})?$/i.test(address)) {
    throw new TempodagError(
      'bad_input',
      `"${address}" is not a Temporal address. Write host:port, as in localhost:7233.`,
    );
  }
  return {
    namespace: options.namespace?.trim() || config.namespace || 'default',
    connection: { ...config.connectionOptions, address },
  };
}
