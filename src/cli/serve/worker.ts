import { TempodagError } from '../../base/errors.js';
import { DAY } from '../../timetable/units.js';
import { type Globals, withClient } from '../command.js';
import { showFaults } from '../definitions.js';
import { stopSignal, whenAborted } from '../exit.js';
import { count, plain } from '../format/text.js';
import { note, print } from '../output.js';
import { optionsAt } from '../project-options.js';
import { showWarning } from '../warnings.js';

interface WorkerFlags extends Globals {
  queue?: string[];
  concurrency?: number;
  metricsPort?: number;
  drain?: string;
  build?: string;
}

/** The longest that a timer can wait, in whole days. */
const LONGEST_DRAIN_DAYS = 24;

async function drainMs(text: string | undefined): Promise<number | undefined> {
  if (text === undefined) return undefined;
  const { parseDuration } = await import('../../timetable/duration.js');
  const milliseconds = parseDuration(text);
  if (milliseconds <= LONGEST_DRAIN_DAYS * DAY) return milliseconds;
  throw new TempodagError('bad_input', `--drain can be ${LONGEST_DRAIN_DAYS} days at most, not "${text}".`);
}

export async function worker({ queue, concurrency, metricsPort, ...flags }: WorkerFlags, path: string): Promise<void> {
  const graceMs = await drainMs(flags.drain);
  const stop = stopSignal();
  const options = optionsAt(path, flags);
  const [{ startWorker }, { loadSettings }] = await Promise.all([
    import('../../worker/worker.js'),
    import('../../temporal/settings.js'),
  ]);
  const running = await startWorker({
    ...options,
    path,
    queues: queue,
    build: flags.build,
    concurrency,
    metricsPort,
    readAttention: () => withClient(options, (client) => client.attention({ causes: false })),
    onMessage: note,
    onWarning: showWarning,
  });
  showFaults(running.faults);
  const serves = `${count(running.dagIds.length, 'DAG')} of project ${options.project}${queue ? `, queue ${queue.join(', ')}` : ''}`;
  const build = running.build === undefined ? '' : `, build ${running.build}`;
  print(plain(`ready: ${serves}${build}, on ${loadSettings(options).connection.address}`));

  await Promise.race([running.done, whenAborted(stop)]);
  note('Stopping once the running tasks have ended. Press Ctrl-C again to stop at once.');
  await running.stop({ graceMs });
}
