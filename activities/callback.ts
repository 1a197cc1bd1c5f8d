import type { Alert, TaskReport } from '../src/protocol/report.js';
import type { CallbackRequest } from '../src/protocol/work.js';
import type { Dag } from '../src/spec/dag.js';
import { isWebhook, type Callback, type Webhook } from '../src/spec/resources.js';
import { timeLimit } from '../src/time-limit.js';
import { findTask } from './dag-index.js';
import type { Execution } from './execution.js';
import { UnknownWork } from './host.js';
import { Rejection } from './rejection.js';

const WEBHOOK_TIMEOUT_MS = 15_000;

export function findCallback(dag: Dag, { callback }: CallbackRequest): Callback {
  const found =
    'taskId' in callback ? findTask(dag, callback.taskId).options[callback.name] : dag.options[callback.name];
  if (!found) throw new UnknownWork(`This worker's copy of DAG "${dag.id}" has no such ${callback.name} callback.`);
  return found;
}

function linkTo({ alert, callback }: CallbackRequest): string {
  const base = (process.env.TEMPODAG_UI_URL?.trim() || 'http://localhost:8080').replace(/\/+$/, '');
  // An alert about an item names it, as in `match[acme]`.
  const task = 'taskId' in callback ? `/tasks/${encodeURIComponent(alert.task ?? callback.taskId)}` : '';
  return `${base}/dags/${encodeURIComponent(alert.dagId)}/runs/${alert.logicalDate}${task}`;
}

async function post({ url }: Webhook, alert: Alert, { secrets, signal }: Execution): Promise<void> {
  const address = (typeof url === 'string' ? url : secrets.read(url.name)).trim();
  // A hook's path is its password, so no message shows it, secret or not.
  const place =
    typeof url === 'string' ? `at ${URL.canParse(url) ? new URL(url).host : '?'}` : `in the secret ${url.name}`;
  const refuse = (problem: string) => new Rejection(`The webhook ${place} ${problem}.`, { name: 'WebhookError' });
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address)) throw refuse('is not an http or https URL');

  // `fetch` refuses a URL with credentials in it.
  const target = new URL(address);
  const login = target.username && decodeURIComponent(`${target.username}:${target.password}`);
  const response = await fetch(Object.assign(target, { username: '', password: '' }), {
    method: 'POST',
    headers: {
      'content-type': 'application/json',
      ...(login && { authorization: `Basic ${Buffer.from(login).toString('base64')}` }),
    },
    body: JSON.stringify(alert),
    // Following a redirect would turn the POST into a GET, and lose the alert while seeming to succeed.
    redirect: 'manual',
    signal: timeLimit(signal, WEBHOOK_TIMEOUT_MS),
  }).catch((error: Error) => {
    throw refuse(`could not be reached (${(error.cause as NodeJS.ErrnoException | undefined)?.code ?? error.name})`);
  });
  await response.body?.cancel();
  if (!response.ok) throw refuse(`answered ${response.status} ${response.statusText}`.trim());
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
    return [id, { ...masked(task, 'error', 'reason', 'output', 'history'), ...(items && { items }) }];
  });
  const whole: Alert = {
    ...masked(alert, 'text', 'error', 'details', 'params'),
    ...(alert.assetEvents && { assetEvents: alert.assetEvents.map((event) => masked(event, 'data')) }),
    tasks: Object.fromEntries(tasks),
    link: linkTo(request),
  };
  await (isWebhook(callback) ? post(callback, whole, execution) : callback(whole));
}
