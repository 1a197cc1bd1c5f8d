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

/** Shows a run as it goes: as a table on a terminal, and elsewhere as a line for each task that changes. */
export function showProgress(live: Live) {
  const seen = new Map<string, string>();
  function task(id: string, report: TaskReport): void {
    const now = `${report.state} ${report.attempts}`;
    if (live.animated || report.state === 'pending' || report.state === 'queued' || seen.get(id) === now) return;
    seen.set(id, now);
    const facts = [
      report.attempts > 1 && `attempt ${report.attempts}`,
      report.endedAt && took(report),
      detailOf(report),
    ];
    const said = facts.filter(Boolean).join(', ');
    live.log(`${id}: ${render(stateCell(report.state))}${said && ` (${said})`}`);
  }
  function run(report: RunReport): void {
    const tasks = Object.entries(report.tasks);
    if (live.animated) live.show(tasks.length > 0 ? panel(tasks, live.height) : colors.dim(report.state));
    else for (const entry of tasks) if (!isKept(entry[1], report)) task(...entry);
  }
  return { task, run };
}

/** A result that a rerun keeps is no news, and a line for it would read as if the task had run again. */
const isKept = ({ endedAt }: TaskReport, { rerun, startedAt = '' }: RunReport): boolean =>
  rerun > 0 && endedAt !== undefined && endedAt < startedAt;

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
