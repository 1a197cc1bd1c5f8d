import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { TempodagError } from '../base/errors.js';

export const LOOPBACK = '127.0.0.1';

/** Listens on a loopback port for a moment, and gives its number. Port 0 lets the system choose. */
async function probe(port: number): Promise<number> {
  const server = createServer().listen(port, LOOPBACK);
  await once(server, 'listening');
  const found = (server.address() as AddressInfo).port;
  await once(server.close(), 'close');
  return found;
}

export const freePort = (): Promise<number> => probe(0);

export const isPortFree = (port: number): Promise<boolean> => probe(port).then(Boolean, () => false);

/** `fix` is a sentence that says how to choose another port. */
export async function requireFreePort(port: number, purpose: string, fix: string): Promise<void> {
  await probe(port).catch((error: NodeJS.ErrnoException) => {
    const cause = error.code === 'EADDRINUSE' ? 'is already in use' : `cannot be opened (${error.code})`;
    throw new TempodagError('bad_input', `Port ${port}, for ${purpose}, ${cause}. ${fix}`);
  });
}
