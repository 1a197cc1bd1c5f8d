import type { ClientContext } from '../../temporal/context.js';
import { reportTask } from '../../client/read/run-detail.js';
import { runId } from '../../protocol/names.js';
import type { InstanceReport, TaskReport } from '../../protocol/report.js';
import type { RunStart } from '../../protocol/run.js';
import { readLog, type LogRef } from '../../store/logs.js';
import { colors, plain, plainLines } from '../format/text.js';
import type { Live } from '../live.js';

/** In a larger map, only the first failed items are shown. */
const ITEMS_FOLLOWED = 200;
const FAILURES_SHOWN = 10;

/** Gives a function that prints what a task has logged since it was last asked. */
export function tailTasks(context: ClientContext, { run: identity }: RunStart, live: Live) {
  const workflowId = runId(identity.dagId, identity.logicalDate);
  const logs = new Map<string, { cursor: number; rest: string; ended: boolean }>();
  const finished = new Set<string>();

  async function printAttempt(ref: LogRef, ended: boolean): Promise<void> {
    const name = ref.item === undefined ? ref.taskId : `${ref.taskId}[${ref.item}]`;
    const key = `${ref.attempt} ${name}`;
    const log = logs.get(key) ?? { cursor: 0, rest: '', ended: false };
    if (log.ended) return;
    const { text, cursor } = await readLog(context.store, ref, log.cursor);
    const lines = (log.rest + text).split('\n');
    const rest = ended && lines.at(-1) ? '' : (lines.pop() ?? '');
    logs.set(key, { cursor, rest, ended });
    const label = colors.dim(`${plain(name, 60)} |`);
    if (lines.length > 0) live.log(plainLines(lines.join('\n')).replace(/^/gm, () => `${label} `));
  }

  async function printInstance(taskId: string, instance: InstanceReport & { key?: string }): Promise<void> {
    const ref = { dagId: identity.dagId, logicalDate: identity.logicalDate, taskId, item: instance.key, rerun: 0 };
    for (let attempt = 1; attempt <= instance.attempts; attempt++) {
      await printAttempt({ ...ref, attempt }, attempt < instance.attempts || instance.endedAt !== undefined);
    }
  }

  async function itemsOf(taskId: string, task: TaskReport) {
    const total = Object.values(task.itemCounts ?? {}).reduce((sum, amount) => sum + amount, 0);
    const large = total > ITEMS_FOLLOWED;
    if (large && !(task.endedAt && task.itemCounts?.failed)) return [];
    const items = task.items ?? (await reportTask(context, workflowId, taskId))?.items ?? [];
    return large ? items.filter(({ state }) => state === 'failed').slice(0, FAILURES_SHOWN) : items;
  }

  return async (taskId: string, task: TaskReport): Promise<void> => {
    if (finished.has(taskId)) return;
    for (const instance of task.itemCounts ? await itemsOf(taskId, task) : [task])
      await printInstance(taskId, instance);
    if (task.endedAt) finished.add(taskId);
  };
}
