import { once } from 'node:events';
import { connect, createServer } from 'node:http2';
import type { AddressInfo } from 'node:net';
import { cleanUpLater } from './cleanup.js';

/** Passes gRPC calls on to the server at `address`, except those that it has been told to refuse. */
export async function refusingProxy(address: string) {
  const refusals = new Map<string, { code: number; left: number }>();
  const reach = () => connect(`http://${address}`).on('error', () => {});
  let far = reach();
  const server = createServer().on('stream', (near, headers) => {
    near.on('error', () => {});
    const refusal = refusals.get(headers[':path'].split('/').at(-1));
    if (refusal?.left > 0) {
      refusal.left--;
      const answer = { 'content-type': 'application/grpc', 'grpc-status': refusal.code, 'grpc-message': 'Refused' };
      return near.resume().respond(answer, { endStream: true });
    }
    // The server ends a connection after some minutes.
    if (far.closed || far.destroyed) far = reach();
    const call = near.pipe(far.request(headers)).on('error', () => near.destroy());
    near.on('close', () => call.destroy());
    call.on('response', (answer) => {
      if (near.closed) return;
      const hasEnded = 'grpc-status' in answer;
      near.respond(answer, { endStream: hasEnded, waitForTrailers: !hasEnded });
      if (!hasEnded) call.pipe(near);
    });
    call.on('trailers', (trailers) => near.once('wantTrailers', () => near.sendTrailers(trailers)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  cleanUpLater(() => (far.destroy(), server.close()));

  return {
    address: `127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** Answers the next calls of `method` with that gRPC status. The result counts the refusals that are `left`. */
    refuse(method: string, code: number, times: number) {
      const refusal = { code, left: times };
      refusals.set(method, refusal);
      return refusal;
    },
  };
}
