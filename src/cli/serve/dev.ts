import { join } from 'node:path';
import { findProject } from '../../base/project.js';
import { findModules } from '../../define/load/files.js';
import type { Fault } from '../../protocol/fault.js';
import { freePort, requireFreePort } from '../../server/ports.js';
import { withClient, type Globals } from '../command.js';
import { startEmbedded } from '../embedded.js';
import { stopSignal, whenAborted } from '../exit.js';
import { colors, count } from '../format/text.js';
import { note, print } from '../output.js';
import { optionsAt } from '../project-options.js';
import { showWarning } from '../warnings.js';

/** Running tasks start again with the next `dev`, so Ctrl-C need not wait long for them. */
const GRACE_MS = 1000;

interface DevFlags extends Globals {
  port: number;
  uiPort: number;
  data?: string;
  withTemporalUi?: boolean;
}

/** Temporal's UI checks no `Host`, so a page on another site can reach it by a name that resolves to loopback. */
async function portOfTemporalUi({ withTemporalUi, port }: DevFlags): Promise<number | undefined> {
  if (!withTemporalUi) return undefined;
  return port ? port + 1000 : freePort();
}

export async function dev(flags: DevFlags, path: string): Promise<void> {
  const { project, store } = optionsAt(path, flags);
  // A wrong path is refused before anything starts.
  findModules(path);
  if (flags.uiPort)
    await requireFreePort(flags.uiPort, "tempodag's UI", 'Stop what is using it, or choose another with --ui-port.');
  const temporalUiPort = await portOfTemporalUi(flags);
  const temporalUiUrl = temporalUiPort === undefined ? undefined : `http://127.0.0.1:${temporalUiPort}`;
  const dataDir = flags.data ?? join(findProject(path).root, '.tempodag');

  const [server, { startWorker }, { startUi }, { keepDeployed }] = await Promise.all([
    startEmbedded(flags, { port: flags.port, uiPort: temporalUiPort, dataDir }),
    import('../../worker/worker.js'),
    import('../../web/server.js'),
    import('./reload.js'),
  ]);
  const stop = stopSignal();
  try {
    await withClient({ project, store }, async (client) => {
      let faults: Fault[] = [];
      const ui = await startUi({ client, port: flags.uiPort, temporalUiUrl, faults: () => faults });
      process.env.TEMPODAG_UI_URL ||= ui.url;
      const since = Date.now();
      const worker = await startWorker({
        project,
        store,
        path,
        queues: 'all',
        watched: true,
        onMessage: note,
        onWarning: showWarning,
      });
      try {
        await keepDeployed({ path, client, worker, since, stop, onFaults: (found) => (faults = found) });
        print(`ready: ${count(worker.dagIds.length, 'DAG')} at ${colors.cyan(ui.url)}`);
        const itsUi = temporalUiUrl ? `, and its UI at ${temporalUiUrl}` : '';
        print(colors.dim(`Temporal is at ${server.address}${itsUi}. Ctrl-C stops everything.`));
        await Promise.race([whenAborted(stop), server.died, worker.done]);
      } finally {
        await Promise.all([ui.stop(), worker.stop({ graceMs: GRACE_MS })]);
      }
    });
  } finally {
    await server.stop();
  }
}
