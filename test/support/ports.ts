import { randomInt } from 'node:crypto';
import { isPortFree } from '../../src/server/ports.js';

/** Below the ports that the system hands out, so that no connection takes it before it is used. */
export async function freePort() {
  for (;;) {
    const port = randomInt(10_000, 31_000);
    if (await isPortFree(port)) return port;
  }
}
