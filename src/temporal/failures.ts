import { isGrpcServiceError, NamespaceNotFoundError } from '@temporalio/client';
import { TempodagError } from '../errors.js';
import type { Settings } from './settings.js';

export const GRPC = {
  cancelled: 1,
  invalidArgument: 3,
  deadlineExceeded: 4,
  notFound: 5,
  permissionDenied: 7,
  failedPrecondition: 9,
  unimplemented: 12,
  unavailable: 14,
  unauthenticated: 16,
};

interface Server {
  address: string;
  namespace: string;
  /** Given while the settings are still unproven, to tell which of them is at fault. */
  connection?: Settings['connection'];
}

export const unknownNamespace = ({ address, namespace }: Server, cause: unknown): TempodagError =>
  new TempodagError(
    'bad_input',
    `Temporal at ${address} has no namespace "${namespace}". Create it, or name another in TEMPORAL_NAMESPACE.`,
    { cause },
  );

const CLIENT_CERTIFICATE = 'TEMPORAL_TLS_CLIENT_CERT_PATH and TEMPORAL_TLS_CLIENT_KEY_PATH';

/** Known troubles, as Node and the worker's native code word them. The first that matches counts. */
const TROUBLES: { sign: RegExp; reason: string; fix?: string }[] = [
  { sign: /ECONNREFUSED|ConnectionRefused/, reason: 'connection refused' },
  {
    sign: /wrong version number|packet length too long/,
    reason: 'it does not speak TLS',
    fix: 'Check the port, or set TEMPORAL_TLS=false: an API key or any TLS setting turns TLS on.',
  },
  {
    sign: /alert (certificate|bad certificate|unknown ca)|AlertReceived\((\w*Certificate|UnknownCA)/,
    reason: 'it wants a client certificate that it trusts',
    fix: `Check ${CLIENT_CERTIFICATE}.`,
  },
  {
    sign: /ALTNAME_INVALID|NotValidForName/,
    reason: 'its certificate is for another name',
    fix: 'Check the address, or give that name in TEMPORAL_TLS_SERVER_NAME.',
  },
  {
    sign: /unable to (verify|get)|self.signed|UnknownIssuer|NativeCertsNotFound/,
    reason: 'its certificate is not trusted',
    fix: 'Give the certificate of its authority in TEMPORAL_TLS_SERVER_CA_CERT_PATH.',
  },
];

function diagnose({ connection }: Server, details: string): { reason: string; fix?: string } {
  const known = TROUBLES.find(({ sign }) => sign.test(details));
  if (known) return known;
  // gRPC wraps the system's reason in notes on its own state.
  const notes = /^No connection established\. Last error: (Error: )?| \(\d{4}-[^)]+Z\)|\.? ?Resolution note:.*$/gs;
  const reason = details.replace(notes, '').trim();
  if (!connection || !/^Failed to connect$|ECONNRESET|EPIPE|Connection dropped/.test(reason)) return { reason };
  return {
    reason: 'it closed the connection',
    fix: connection.tls
      ? `If it wants a client certificate, check ${CLIENT_CERTIFICATE}.`
      : 'If it wants TLS, set TEMPORAL_TLS=true. Otherwise check the address.',
  };
}

export function unreachable(server: Server, details: string, cause: unknown): TempodagError {
  const { reason, fix = 'Start a server with `tempodag dev`, or give the right --address.' } = diagnose(
    server,
    details,
  );
  return new TempodagError('unreachable', `Cannot reach Temporal at ${server.address} (${reason}). ${fix}`, { cause });
}

/** It keeps no cause, since a gateway may quote the key that it refuses. */
function refused({ address, namespace, connection }: Server, details: string): TempodagError {
  const said = connection?.apiKey ? details.replaceAll(connection.apiKey, '***') : details;
  return new TempodagError(
    'bad_input',
    `Temporal at ${address} refused access to the namespace "${namespace}" (${said.replace(/Bearer \S+/g, 'Bearer ***')}). ` +
      'Check TEMPORAL_API_KEY or the client certificate.',
  );
}

/** Gives a `TempodagError` for trouble with the server, and any other error back as it is. */
export function translateFailure(error: unknown, server: Server): unknown {
  for (let cause = error; cause instanceof Error; cause = cause.cause) {
    if (cause instanceof TempodagError) return cause;
    if (cause instanceof NamespaceNotFoundError) return unknownNamespace(server, error);
    if (!isGrpcServiceError(cause)) continue;
    const code: number = cause.code;
    if (code === GRPC.unavailable) return unreachable(server, cause.details, error);
    if (code === GRPC.deadlineExceeded) return unreachable(server, 'no answer in time', error);
    // Schedules are read through a worker inside the server, which can be late to start.
    if (code === GRPC.failedPrecondition && cause.details.startsWith('no poller')) {
      const message = `Temporal at ${server.address} is starting or overloaded, and gave no answer. Try again in a moment.`;
      return new TempodagError('unreachable', message, { cause: error });
    }
    if (code === GRPC.unauthenticated || code === GRPC.permissionDenied) return refused(server, cause.details);
  }
  return error;
}
