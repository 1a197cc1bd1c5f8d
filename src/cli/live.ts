import { createLogUpdate } from 'log-update';
import type { RunReport, TaskReport } from '../protocol/report.js';
import { detailOf, formatTasks, stateCell } from './format/run.js';
import { colors, render } from './format/text.js';
import { took } from './format/time.js';

/** Progress: a panel that is redrawn on a terminal, below lines that stay. */
export interface Live {
  /** Whether there is a panel. */
  readonly animated: boolean;
  /** The most lines that the panel can have. */
  readonly height: number;
  show(panel: string): void;
  log(text: string): void;
  /** Keeps off the terminal while a person is asked something. */
  aside<Answer>(converse: () => Promise<Answer>): Promise<Answer>;
  clear(): void;
}

export function createLive({ json }: { json?: boolean }): Live {
  const stream = json ? process.stderr : process.stdout;
  const animated = stream.isTTY && process.env.TERM !== 'dumb';
  const update = animated ? createLogUpdate(stream, { showCursor: true }) : undefined;
  let shown = '';
  let held: string[] | undefined;
  const log = (text: string) => {
    if (held) return void held.push(text);
    update?.clear();
    stream.write(`${text}\n`);
    if (shown) update?.(shown);
  };
  return {
    animated,
    get height() {
      return Math.max(4, (stream.rows || 24) - 4);
    },
    show(panel) {
      shown = panel;
      if (!held) update?.(panel);
    },
    log,
    async aside(converse) {
      const lines: string[] = (held = []);
      update?.clear();
      return converse().finally(() => {
        held = undefined;
        lines.forEach(log);
      });
    },
    clear() {
      update?.clear();
      shown = '';
    },
  };
}

/** Shows each report of a run: as a table on a terminal, and elsewhere as a line for each change. */
export function showProgress(live: Live): (run: RunReport) => void {
  const seen = new Map<string, string>();
  return (run) => {
    const tasks = Object.entries(run.tasks);
    if (live.animated) return live.show(tasks.length > 0 ? panel(tasks, live.height) : colors.dim(run.state));
    for (const [id, task] of tasks) {
      const now = `${task.state} ${task.attempts}`;
      if (task.state === 'pending' || task.state === 'queued' || seen.get(id) === now) continue;
      seen.set(id, now);
      const facts = [task.attempts > 1 && `attempt ${task.attempts}`, task.endedAt && took(task), detailOf(task)];
      const said = facts.filter(Boolean).join(', ');
      live.log(`${id}: ${render(stateCell(task.state))}${said && ` (${said})`}`);
    }
  };
}

const URGENCY = [
  'success',
  'skipped',
  'cancelled',
  'pending',
  'upstream_failed',
  'queued',
  'failed',
  'waiting',
  'up_for_retry',
  'running',
];

/** When not all tasks fit, those that are busy or in trouble get the room. */
function panel(tasks: [string, TaskReport][], height: number): string {
  if (tasks.length < height) return formatTasks(tasks);
  const urgent = tasks.toSorted(([, a], [, b]) => URGENCY.indexOf(b.state) - URGENCY.indexOf(a.state));
  const shown = new Set(urgent.slice(0, height - 2));
  const done = tasks.filter(([, task]) => task.state === 'success' || task.state === 'skipped').length;
  return `${formatTasks(tasks.filter((task) => shown.has(task)))}\n${colors.dim(`${done} of ${tasks.length} tasks done`)}`;
}
