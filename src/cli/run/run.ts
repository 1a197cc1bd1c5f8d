import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findProject } from '../../base/project.js';
import type { Globals } from '../command.js';
import { startEmbedded } from '../embedded.js';
import { EXIT, stopSignal } from '../exit.js';
import { formatRun } from '../format/run.js';
import { note, report } from '../output.js';
import { prepareRun, type RunRequest } from './request.js';

export async function run(flags: Globals & RunRequest & { approve?: boolean }, path: string): Promise<void> {
  const project = flags.project ?? findProject(path).name;
  // The server starts while this process loads code. If the request is bad, it ends with us.
  const starting = startEmbedded(flags);
  starting.catch(() => {});
  const start = await prepareRun(path, project, flags);
  const [{ startWorker }, { openContext }, { followRun }, server] = await Promise.all([
    import('../../worker/worker.js'),
    import('../../temporal/connect.js'),
    import('./follow.js'),
    starting,
  ]);

  const stop = stopSignal();
  // Not TEMPODAG_STORE: this namespace ends with the command, and nothing could prune its folder there.
  const options = { project, store: flags.store ?? temporaryStore() };
  const [worker, context] = await Promise.all([
    startWorker({ ...options, path, queues: 'all', onMessage: note }),
    openContext(options, path),
  ]);
  try {
    const result = await Promise.race([followRun(context, start, flags, stop), server.died, worker.done]);
    if (result?.state !== 'success') process.exitCode = EXIT.failed;
    if (result) report(flags, result, formatRun);
  } finally {
    await worker.stop({ graceMs: 0 });
    await server.stop();
  }
}

function temporaryStore(): string {
  const folder = mkdtempSync(join(tmpdir(), 'tempodag-run-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
