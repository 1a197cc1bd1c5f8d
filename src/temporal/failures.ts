import { isGrpcServiceError, NamespaceNotFoundError } from '@temporalio/client';
import { TempodagError } from '../errors.js';

export const GRPC = { deadlineExceeded: 4, notFound: 5, permissionDenied: 7, unavailable: 14, unauthenticated: 16 };

interface Server {
  address: string;
  namespace: string;
}

export const unknownNamespace = ({ address, namespace }: Server, cause: unknown): TempodagError =>
  new TempodagError(
    'bad_input',
    `Temporal at ${address} has no namespace "${namespace}". Create it, or name another in TEMPORAL_NAMESPACE.`,
    { cause },
  );

export const unreachable = ({ address }: Server, reason: string, cause: unknown): TempodagError =>
  new TempodagError(
    'unreachable',
    `Cannot reach Temporal at ${address} (${reason}). Start a server with "tempodag dev", or give the right --address.`,
    { cause },
  );

/** gRPC wraps the system's reason in notes on its own state. */
function reasonIn(details: string): string {
  const reason = details.replace(/^No connection established\. Last error: (Error: )?|\.? ?Resolution note:.*$/gs, '');
  return /ECONNREFUSED/.test(reason) ? 'connection refused' : reason.trim();
}

/** Gives a `TempodagError` for trouble with the server, and any other error back as it is. */
export function translateFailure(error: unknown, server: Server): unknown {
  for (let cause = error; cause instanceof Error; cause = cause.cause) {
    if (cause instanceof TempodagError) return cause;
    if (cause instanceof NamespaceNotFoundError) return unknownNamespace(server, error);
    if (!isGrpcServiceError(cause)) continue;
    const code: number = cause.code;
    if (code === GRPC.unavailable) return unreachable(server, reasonIn(cause.details), error);
    if (code === GRPC.deadlineExceeded) return unreachable(server, 'no answer in time', error);
    if (code === GRPC.unauthenticated || code === GRPC.permissionDenied) {
      return new TempodagError(
        'bad_input',
        `Temporal at ${server.address} refused access to the namespace "${server.namespace}" (${cause.details}). ` +
          'Check TEMPORAL_API_KEY or the client certificate.',
        { cause: error },
      );
    }
  }
  return error;
}
