import { performWork, type WorkHost } from '../../src/task-runtime/work.js';
import { dag, type Task } from '../../src/index.js';
import type { AttemptRequest } from '../../src/protocol/work.js';
import { memoryStore } from '../../src/store/memory-store.js';

const start = Date.parse('2024-09-30T18:30:00Z');

export const RUN = {
  dagId: 'etl',
  logicalDate: start,
  interval: { start, end: start + 86_400_000 },
  timezone: 'Asia/Kolkata',
  kind: 'scheduled',
  rerun: 2,
} as const;

/** Instances of a mapped task whose input `n` takes these values. */
export const items = (values: unknown[]) =>
  values.map((json, index) => ({ attempt: 1, item: { index, key: `k${index}`, inputs: { n: { json } } } }));

/** Performs one attempt of `task` in this process. `others` are in its DAG too. */
export async function perform(
  task: Task,
  request: Partial<AttemptRequest> = {},
  { others = [], ...given }: Partial<WorkHost> & { others?: Task[] } = {},
) {
  const logs: string[] = [];
  const log = (position: number, text: string) => void (logs[position] = (logs[position] ?? '') + text);
  const host = { store: memoryStore(), root: '/nowhere', log, ...given };
  const { outcomes } = await performWork(
    dag({ id: 'etl', tasks: [task, ...others] }),
    {
      type: 'attempt',
      run: RUN,
      taskId: task.id,
      inputs: {},
      parents: {},
      instances: [{ attempt: 1 }],
      inlineLimit: 10_000,
      ...request,
    },
    host,
  );
  return { ...outcomes[0], outcomes, log: logs[0], logs, store: host.store };
}
