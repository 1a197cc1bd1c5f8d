import { loadClientConfigProfile, toClientOptions, type ClientConnectConfig } from '@temporalio/envconfig';
import { TempodagError } from '../base/errors.js';
import type { ClientOptions } from '../protocol/client-options.js';

export interface Settings {
  namespace: string;
  /** Suits both a client's connection and a worker's. */
  connection: ClientConnectConfig['connectionOptions'] & { address: string };
}

/** Temporal's CLI still reads these. Its SDK does not, and would connect without TLS. */
const UNREAD_TLS_VARIABLE = /^TEMPORAL_TLS_(CERT|KEY|CA)(_DATA)?$/;

const unusable = (reason: string) =>
  new TempodagError(
    'bad_input',
    `Cannot read Temporal's settings: ${reason}. Check the profile and the TEMPORAL_* variables.`,
  );

function readVariables(): Record<string, string> {
  // Compose files and CI pass unset variables as empty ones, and an empty API key would turn TLS on.
  const variables: Record<string, string> = {};
  for (const [name, value] of Object.entries(process.env)) if (value?.trim()) variables[name] = value.trim();
  const unread = Object.keys(variables).find((name) => UNREAD_TLS_VARIABLE.test(name));
  if (unread) {
    const names = 'TEMPORAL_TLS_CLIENT_CERT_PATH, TEMPORAL_TLS_CLIENT_KEY_PATH or TEMPORAL_TLS_SERVER_CA_CERT_PATH';
    throw unusable(`${unread} is not read. Rename it to ${names}, with _DATA for _PATH if it holds the text itself`);
  }
  if (variables.TEMPORAL_TLS) {
    // The SDK turns TLS off for any other word, and would then send the API key in the clear.
    variables.TEMPORAL_TLS = variables.TEMPORAL_TLS.toLowerCase();
    if (!/^(true|false|1|0)$/.test(variables.TEMPORAL_TLS)) throw unusable('TEMPORAL_TLS must be true or false');
  }
  return variables;
}

/** Runs a step of the SDK's, whose errors can quote a key. */
function reading<Result>(step: () => Result): Result {
  try {
    return step();
  } catch (error) {
    const { message, code, path } = error as NodeJS.ErrnoException;
    // The SDK takes for granted that a file which exists has a profile.
    if (error instanceof TypeError && /^Cannot read properties of undefined/.test(message)) {
      const file = process.env.TEMPORAL_CONFIG_FILE?.trim() || "Temporal's temporal.toml";
      throw unusable(`${file} has no profile. Give it a line [profile.default], or remove it`);
    }
    // The rest of a TOML error is a piece of the file.
    if (path === undefined) throw unusable(message.split('\n')[0]!);
    const setting = Object.keys(process.env).find((name) => process.env[name]?.trim() === path) ?? 'the profile';
    throw unusable(`${setting} names a file that cannot be read (${code})`);
  }
}

/** gRPC's own complaint would quote the value. */
function headerValue(what: string, value: string): string {
  if (/[^ -~]/.test(value.trim())) throw unusable(`${what} holds a line break or a character that is not ASCII`);
  return value.trim();
}

/** Options first, then Temporal's standard variables, then its profile. */
export function loadSettings(options: ClientOptions): Settings {
  const source = { profile: options.profile?.trim() || undefined, overrideEnvVars: readVariables() };
  const profile = reading(() => loadClientConfigProfile(source));
  const { tls } = profile;
  if (!tls?.disabled && Boolean(tls?.clientCert) !== Boolean(tls?.clientKey)) {
    throw unusable(tls?.clientCert ? 'the client certificate has no key' : 'the client key has no certificate');
  }
  const apiKey = headerValue('the API key', String(profile.apiKey ?? '')) || undefined;
  // The SDK replaces only the first underscores of a name, where Temporal's CLI replaces all.
  const headers = Object.entries(profile.grpcMeta ?? {}).map(
    ([name, value]) => [name.replaceAll('_', '-'), headerValue(`the header ${name}`, String(value))] as const,
  );
  const config = reading(() => toClientOptions({ ...profile, apiKey, grpcMeta: Object.fromEntries(headers) }));

  const namespace = options.namespace?.trim() || config.namespace;
  const { TEMPORAL_ENV: preset = 'default' } = source.overrideEnvVars;
  if (preset !== 'default' && !(namespace && (options.address?.trim() || config.connectionOptions.address))) {
    const fix = "Set TEMPORAL_ADDRESS and TEMPORAL_NAMESPACE to that environment's values, or unset it";
    throw unusable(`TEMPORAL_ENV is "${preset}", which only Temporal's CLI reads. ${fix}`);
  }
  const address = options.address?.trim() || config.connectionOptions.address || 'localhost:7233';
  if (!/^([\w.-]+|\[[\da-f:.]+\])(:\d{1,5})?$/i.test(address)) {
    throw new TempodagError(
      'bad_input',
      `"${address}" is not a Temporal address. Write host:port, as in localhost:7233.`,
    );
  }
  return {
    namespace: namespace || 'default',
    connection: { ...config.connectionOptions, address },
  };
}
