import { isPortFree } from '../../src/server/ports.js';
import { freePort } from '../support/ports.js';

/** Free ports for `tempodag dev`, which may also take the one 1000 above its server's. */
export async function devPorts() {
  let port = await freePort();
  while (!(await isPortFree(port + 1000))) port = await freePort();
  const uiPort = await freePort();
  return { port, uiPort, flags: ['--port', String(port), '--ui-port', String(uiPort)] };
}
