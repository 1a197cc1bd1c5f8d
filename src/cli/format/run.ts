import type { RunReport, RunSummary, TaskReport, TaskState } from '../../protocol/report.js';
import { type Cell, colors, count, indent, plain, plainLines, quoted, render, some, table } from './text.js';
import { fromNow, runDate, showInterval, took } from './time.js';

const ITEMS_SHOWN = 10;
const DETAIL_WIDTH = 100;
const SHORT_ERROR = 32;

const PAINTS: Record<TaskState | 'dry_run', (text: string) => string> = {
  success: colors.green,
  failed: colors.red,
  upstream_failed: colors.red,
  running: colors.cyan,
  up_for_retry: colors.yellow,
  waiting: colors.yellow,
  cancelled: colors.magenta,
  pending: colors.dim,
  queued: colors.dim,
  skipped: colors.dim,
  dry_run: colors.dim,
};

export const stateCell = (state: keyof typeof PAINTS): Cell => ({ text: state, paint: PAINTS[state] });

export const runName = (run: RunSummary): string => `${run.dagId} ${runDate(run)}`;

/** `DAG DATE`, for a command that can be pasted. */
export const runArguments = (run: RunSummary): string => `${run.dagId} ${quoted(runDate(run))}`;

function notesOn(run: RunSummary): string[] {
  return [
    run.backfillId && `backfill ${run.backfillId}`,
    run.rerun > 0 && `rerun ${run.rerun}`,
    run.intervals && `${run.intervals} intervals`,
    run.marked && `${run.markedIntervals ? `just ${run.markedIntervals} of them ` : ''}marked by ${run.marked.by}`,
    run.stale && (run.flagged ? 'stale, flagged' : 'stale'),
    run.cancelling && 'cancelling',
    run.expired && 'expired',
  ].filter((text) => typeof text === 'string');
}

export const describeStale = (run: RunSummary): string =>
  some(run.stale?.map(({ dagId, ...time }) => `${dagId} ${showInterval(time, run.timezone)}`) ?? [], 3);

export function formatRuns(runs: RunSummary[]): string {
  return table(
    ['DAG', 'DATE', 'STATE', 'KIND', 'STARTED', 'TOOK', 'NOTES'],
    runs.map((run) => [
      run.dagId,
      runDate(run),
      stateCell(run.state),
      run.kind,
      fromNow(run.startedAt),
      took(run),
      notesOn(run).join(', '),
    ]),
  );
}

/** The one thing most worth knowing about a task beside its state. */
export function detailOf(task: TaskReport): string {
  const items = Object.entries(task.itemCounts ?? {}).map(([state, amount]) => `${amount} ${state}`);
  const output =
    task.output === undefined ? task.outputBytes && count(task.outputBytes, 'byte') : JSON.stringify(task.output);
  const detail =
    (task.decision &&
      `${task.decision.action} by ${task.decision.by}${task.decision.note ? `: ${task.decision.note}` : ''}`) ||
    (items.length > 0 && `items: ${items.join(', ')}`) ||
    (task.state !== 'success' && (task.error ?? task.reason)) ||
    output;
  const retry = task.retryAt && `next try ${fromNow(task.retryAt)}`;
  return plain([retry, detail].filter(Boolean).join(': '), DETAIL_WIDTH);
}

export function formatTasks(tasks: [string, TaskReport][], version?: string, asOf?: string): string {
  const isMixed = version !== undefined && tasks.some(([, task]) => (task.version ?? version) !== version);
  const row = (name: string, task: TaskReport): Cell[] => [
    name,
    task.failureAllowed ? { text: 'failed (allowed)', paint: colors.yellow } : stateCell(task.state),
    task.attempts || undefined,
    took({ endedAt: asOf, ...task }),
    isMixed ? task.version : undefined,
    task.owner,
    detailOf(task),
    plain(task.description ?? '', DETAIL_WIDTH),
  ];
  const rows = tasks.flatMap(([id, task]) => {
    const failed = (task.items ?? []).filter((item) => item.state === 'failed').slice(0, ITEMS_SHOWN);
    return [row(id, task), ...failed.map((item) => row(`${id}[${item.key}]`, item))];
  });
  return table(['TASK', 'STATE', 'ATTEMPTS', 'TOOK', 'VERSION', 'OWNER', 'DETAIL', 'DESCRIPTION'], rows, { fit: true });
}

export function formatRun(run: RunReport): string {
  const tasks = Object.entries(run.tasks);
  const time = took({ endedAt: run.replacedAt, ...run });
  const facts = [run.kind, `${showInterval(run.interval, run)} (${run.timezone})`, ...notesOn(run)];
  if (run.version) facts.push(`version ${run.version}${run.build ? ` of build ${run.build}` : ''}`);
  return [
    `${colors.bold(runName(run))}: ${render(stateCell(run.state))}${time ? ` ${run.endedAt ? 'after' : 'for'} ${time}` : ''}`,
    colors.dim(plain(facts.join(', '))),
    run.params !== undefined && colors.dim(`params ${plain(JSON.stringify(run.params), DETAIL_WIDTH)}`),
    run.replacedAt && `This is how it stood when the next rerun came, ${fromNow(run.replacedAt)}.`,
    run.stale &&
      colors.yellow(plain(`Stale, since it read ${describeStale(run)}. See: tempodag why ${runArguments(run)}`)),
    run.error && colors.red(plain(run.error)),
    run.expired && !run.startedAt && "Temporal's retention has removed this run, so only its state is known.",
    tasks.length > 0 && `\n${formatTasks(tasks, run.version, run.replacedAt)}`,
    ...tasks.flatMap(findingLines),
    ...longErrors(tasks),
    ...questions(tasks),
    ...(run.callbackFailures ?? []).map(({ callback, task, attempts, error, retrying }) => {
      const fate = `${count(attempts, 'attempt')}, ${retrying ? 'being retried' : 'given up'}`;
      return colors.yellow(plain(`${callback}${task ? ` of ${task}` : ''} failed (${fate}): ${error}`));
    }),
  ]
    .filter(Boolean)
    .join('\n');
}

/** Where to look next, if a task has failed. */
export function failureHint(run: RunReport): string {
  const [id, task] = Object.entries(run.tasks).find(([, one]) => one.state === 'failed' && !one.failureAllowed) ?? [];
  if (run.state !== 'failed' || !task) return '';
  const item = task.items?.find(({ state }) => state === 'failed');
  const name = quoted(plain(`${id}${item ? `[${item.key}]` : ''}`));
  return `\n\nRead its log:   tempodag logs ${runArguments(run)} ${name}\nRun it again:   tempodag rerun ${runArguments(run)} --failed`;
}

function findingLines([id, { metrics, warnings = [] }]: [string, TaskReport]): string[] {
  const figures = Object.entries(metrics ?? {}).map(([name, value]) => `${name} ${value}`);
  return [
    ...(figures.length > 0 ? [colors.dim(plain(`${id}: ${figures.join(', ')}`))] : []),
    ...warnings.map((text) => colors.yellow(plain(`${id} warns: ${text}`))),
  ];
}

/** What the approvals that are waiting ask. */
function questions(tasks: [string, TaskReport][]): string[] {
  return tasks.flatMap(([id, { state, attempts, message }]) =>
    state === 'waiting' && message
      ? `\n${colors.yellow(`${id} asks for approval (attempt ${attempts}):`)}\n${indent(plainLines(message).trimEnd())}`
      : [],
  );
}

/** The errors that the table may have cut short. */
function longErrors(tasks: [string, TaskReport][]): string[] {
  return tasks
    .filter(([, task]) => task.state === 'failed' && (task.error ?? '').length > SHORT_ERROR)
    .slice(0, ITEMS_SHOWN)
    .map(([id, { error = '' }]) => `\n${colors.red(`${id} failed:`)}\n${indent(plainLines(error))}`);
}
