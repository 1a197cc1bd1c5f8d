import { once } from 'node:events';
import { connect, createSecureServer, type ServerHttp2Stream } from 'node:http2';
import type { AddressInfo } from 'node:net';
import { GRPC } from '../../src/temporal/failures.js';
import { cleanUpLater } from '../support/cleanup.js';
import type { Certificate } from './certificates.js';

interface GatewayOptions {
  identity: Certificate;
  /** Demands a client certificate from this authority. */
  clientsOf?: Certificate;
  apiKey?: string;
  /** More methods that it refuses. */
  denied?: RegExp;
}

/** What Temporal keeps for an operator or an administrator. */
const PRIVILEGED = /OperatorService|AdminService|(Register|Update|Deprecate|List)Namespace/;

function refuse(stream: ServerHttp2Stream, status: number, message: string) {
  const headers = { 'content-type': 'application/grpc', 'grpc-status': status, 'grpc-message': message };
  stream.respond(headers, { endStream: true });
  stream.resume();
}

/** TLS and authentication on loopback, in front of a real server, as a managed cluster has. It notes each call. */
export async function startGateway(target: { address: string }, options: GatewayOptions) {
  const { identity, clientsOf, apiKey, denied } = options;
  const calls: { method: string; privileged: boolean; headers: Record<string, unknown> }[] = [];
  const mutual = clientsOf && { ca: clientsOf.cert, requestCert: true, rejectUnauthorized: true };
  const server = createSecureServer({ cert: identity.cert, key: identity.key, ...mutual });
  const upstream = connect(`http://${target.address}`).on('error', () => {});

  server.on('stream', (stream, headers) => {
    stream.on('error', () => {});
    const path = headers[':path']!;
    const privileged = PRIVILEGED.test(path);
    calls.push({ method: path.split('/').at(-1)!, privileged, headers });
    if (apiKey && headers.authorization !== `Bearer ${apiKey}`) {
      // Some gateways quote what they were given.
      return refuse(stream, GRPC.unauthenticated, `not a valid key: ${headers.authorization ?? 'none'}`);
    }
    if (privileged || denied?.test(path)) return refuse(stream, GRPC.permissionDenied, 'for operators only');

    const forwarded = upstream.request({ ...headers, ':scheme': 'http' });
    let trailers = {};
    forwarded.on('trailers', (given) => (trailers = given)).on('error', () => stream.destroy());
    forwarded.on('response', (answer) => {
      if (stream.destroyed) return;
      if ('grpc-status' in answer) return stream.respond(answer, { endStream: true });
      stream.respond(answer, { waitForTrailers: true });
      forwarded.pipe(stream.on('wantTrailers', () => stream.sendTrailers(trailers)));
    });
    stream.on('close', () => forwarded.destroy()).pipe(forwarded);
  });

  await once(server.listen(0, '127.0.0.1'), 'listening');
  cleanUpLater(() => (server.close(), upstream.destroy()));
  return { address: `127.0.0.1:${(server.address() as AddressInfo).port}`, calls };
}
