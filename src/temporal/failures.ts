import { isGrpcServiceError, NamespaceNotFoundError } from '@temporalio/client';
import { TempodagError } from '../base/errors.js';

export const GRPC = {
  cancelled: 1,
  invalidArgument: 3,
  deadlineExceeded: 4,
  notFound: 5,
  permissionDenied: 7,
  resourceExhausted: 8,
  failedPrecondition: 9,
  unimplemented: 12,
  unavailable: 14,
  unauthenticated: 16,
};

/** Resolves to undefined where a call fails with one of these gRPC codes. */
export async function unlessCode<T>(codes: number[], call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (isGrpcServiceError(error) && codes.includes(error.code)) return undefined;
    throw error;
  }
}

/** The same code is given for a message that is too large, which no wait would mend. */
export const isRateLimit = ({ code, details }: { code: number; details: string }): boolean =>
  code === GRPC.resourceExhausted && /rate limit/i.test(details);

interface Server {
  address: string;
  namespace: string;
  /** To be masked, if the server quotes it. */
  apiKey?: string;
}

export const unknownNamespace = ({ address, namespace }: Server, cause: unknown): TempodagError =>
  new TempodagError(
    'bad_input',
    `Temporal at ${address} has no namespace "${namespace}". Create it, or name another in TEMPORAL_NAMESPACE.`,
    { cause },
  );

export function unreachable({ address }: Server, details: string, cause: unknown): TempodagError {
  const fix = 'Start a server with `tempodag dev`, or check --address and the TEMPORAL_TLS* variables.';
  return new TempodagError('unreachable', `Cannot reach Temporal at ${address} (${details.trim()}). ${fix}`, { cause });
}

/** It keeps no cause, since a gateway may quote the key that it refuses. */
function refused({ address, namespace, apiKey }: Server, details: string): TempodagError {
  const said = apiKey ? details.replaceAll(apiKey, '***') : details;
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
    if (isRateLimit(cause)) {
      const message = `Temporal at ${server.address} keeps refusing requests (${cause.details}). Try again, or raise that limit.`;
      return new TempodagError('unreachable', message, { cause: error });
    }
    // Schedules are read through a worker inside the server, which can be late to start.
    if (code === GRPC.failedPrecondition && cause.details.startsWith('no poller')) {
      const message = `Temporal at ${server.address} is starting or overloaded, and gave no answer. Try again in a moment.`;
      return new TempodagError('unreachable', message, { cause: error });
    }
    if (code === GRPC.unauthenticated || code === GRPC.permissionDenied) return refused(server, cause.details);
  }
  return error;
}
