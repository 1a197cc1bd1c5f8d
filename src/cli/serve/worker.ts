import { withClient, type Globals } from '../command.js';
import { showFaults } from '../definitions.js';
import { stopSignal, whenAborted } from '../exit.js';
import { count, plain } from '../format/text.js';
import { note, print } from '../output.js';
import { optionsAt } from '../project-options.js';
import { watchWarnings } from '../warnings.js';

interface WorkerFlags extends Globals {
  queue?: string[];
  concurrency?: number;
  metricsPort?: number;
}

export async function worker({ queue, concurrency, metricsPort, ...flags }: WorkerFlags, path: string): Promise<void> {
  const stop = stopSignal();
  const options = optionsAt(path, flags);
  const { startWorker } = await import('../../worker/worker.js');
  await withClient(options, async (client) => {
    const running = await startWorker({ ...options, path, queues: queue, concurrency, metricsPort, onMessage: note });
    showFaults(running.faults);
    const queues = queue ? `, queue ${queue.join(', ')}` : '';
    print(
      plain(
        `ready: ${count(running.dagIds.length, 'DAG')} of project ${client.project}${queues}, on ${client.address}`,
      ),
    );
    void watchWarnings(client, stop);

    await Promise.race([running.done, whenAborted(stop)]);
    note('Stopping once the running tasks have ended. Press Ctrl-C again to stop at once.');
    await running.stop();
  });
}
