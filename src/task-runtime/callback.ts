import type { TaskCallback } from '../protocol/plan.js';
import type { Alert, TaskReport } from '../protocol/report.js';
import type { CallbackRequest } from '../protocol/work.js';
import type { Dag } from '../define/spec/dag.js';
import { isWebhook, type Callback } from '../define/spec/resources.js';
import { findTask } from './dag-index.js';
import type { Execution } from './execution.js';
import { UnknownWork } from './unknown-work.js';
import { post } from './webhook.js';

export function findCallback(dag: Dag, { callback }: CallbackRequest): Callback {
  const defaults = (dag.options.defaults ?? {}) as Partial<Record<TaskCallback, Callback>>;
  const found =
    'taskId' in callback
      ? (findTask(dag, callback.taskId).options[callback.name] ?? defaults[callback.name])
      : dag.options[callback.name];
  if (!found) throw new UnknownWork(`This worker's copy of DAG "${dag.id}" has no such ${callback.name} callback.`);
  return found;
}

function linkTo({ alert, callback }: CallbackRequest): string {
  const base = (process.env.TEMPODAG_UI_URL?.trim() || 'http://localhost:8080').replace(/\/+$/, '');
  // An alert about an item names it, as in `match[acme]`.
  const task = 'taskId' in callback ? `/tasks/${encodeURIComponent(alert.task ?? callback.taskId)}` : '';
  return `${base}/dags/${encodeURIComponent(alert.dagId)}/runs/${alert.logicalDate}${task}`;
}

export async function callBack(callback: Callback, request: CallbackRequest, execution: Execution): Promise<void> {
  const { secrets } = execution;
  const { alert } = request;
  // Ids, states and dates are ours. Masking a short secret in them would spoil the alert and hide nothing.
  const masked = <Whole extends object>(whole: Whole, ...fields: (keyof Whole)[]): Whole => ({
    ...whole,
    ...Object.fromEntries(
      fields.flatMap((name) => (whole[name] === undefined ? [] : [[name, secrets.maskJson(whole[name])]])),
    ),
  });
  const tasks = Object.entries(alert.tasks).map(([id, task]): [string, TaskReport] => {
    const items = task.items?.map((item) => masked(item, 'key', 'error', 'reason', 'history'));
    return [id, { ...masked(task, 'message', 'error', 'reason', 'output', 'history'), ...(items && { items }) }];
  });
  const whole: Alert = {
    ...masked(alert, 'text', 'message', 'error', 'details', 'params'),
    ...(alert.assetEvents && { assetEvents: alert.assetEvents.map((event) => masked(event, 'data')) }),
    tasks: Object.fromEntries(tasks),
    link: linkTo(request),
  };
  await (isWebhook(callback) ? post(callback, whole, execution) : callback(whole));
}
