import { findTemporal } from '../../src/server/binary.js';
import { startServer, type ServerOptions } from '../../src/server/server.js';
import { cleanUpLater } from './cleanup.js';
import { scratchFolder } from './folder.js';
import { freePort } from './ports.js';
import { runProcess } from './process.js';

export { freePort };

export type TestServer = Awaited<ReturnType<typeof testServer>>;

/** A real Temporal server on a free port, with its data in a scratch folder. It stops after the file's last test. */
export async function testServer(options: ServerOptions = {}) {
  // Temporal Cloud's limit.
  const dynamicConfig = { 'limit.memoSize.error': 40_960, ...options.dynamicConfig };
  // No test cuts the power.
  const settings = { port: await freePort(), dataDir: scratchFolder(), synced: false, ...options, dynamicConfig };
  let server = await startServer(settings);
  cleanUpLater(() => server.stop());
  const { address } = server;

  return {
    address,
    get pid() {
      return server.pid;
    },
    /** `kill -9`. */
    kill: () => server.stop(),
    /** Starts it again on the same port and data, killing it first if it is running. */
    async restart() {
      await server.stop();
      server = await startServer(settings);
    },
    /** Runs the real `temporal` binary against it, and gives its stdout. Rejects if that fails. */
    async temporal(...args: string[]) {
      const { code, stdout, all } = await runProcess(await findTemporal(), [...args, '--address', address]);
      if (code !== 0) throw new Error(`temporal ${args.join(' ')} exited ${code}:\n${all}`);
      return stdout;
    },
  };
}

/** A loopback address at which nothing listens. */
export const deadAddress = async () => `127.0.0.1:${await freePort()}`;
