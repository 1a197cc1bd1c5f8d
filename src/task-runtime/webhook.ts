import type { Alert } from '../protocol/report.js';
import type { Webhook } from '../define/spec/resources.js';
import { timeLimit } from '../base/time-limit.js';
import type { Execution } from './execution.js';
import { Rejection } from './rejection.js';

const TIMEOUT_MS = 15_000;
const GOOGLE_CHAT = 'chat.googleapis.com';

/** What is posted unless `body` says otherwise. A hook is another company's server, so it gets none of the run's data. */
export function defaultBody(alert: Alert, host: string): object {
  const { text, link, event, owner, dagId, runId, backfillId, rerun, task, attempt } = alert;
  const { logicalDate, interval, timezone, startedAt, endedAt, state, error } = alert;
  // It refuses any field that it does not know. Like Slack, it reads a mention or a link between angle brackets.
  if (host === GOOGLE_CHAT) return { text: `${text.replaceAll('<', '‹').replaceAll('>', '›')}\n${link}` };
  return {
    text: text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;'),
    ...{ link, event, owner, dagId, runId, backfillId, rerun, task, attempt },
    ...{ logicalDate, interval, timezone, startedAt, endedAt, state, error },
  };
}

/** The text that the webhook's `body` makes of an alert, if it has one. */
export async function ownBody({ options }: Webhook, alert: Alert): Promise<string | undefined> {
  if (!options?.body) return undefined;
  const body = await options.body(alert);
  if (body !== undefined) return typeof body === 'string' ? body : JSON.stringify(body);
  throw new Rejection('The webhook has a `body` that returned nothing. Return what to post.', { name: 'WebhookError' });
}

/** In milliseconds. The header is either seconds or a date. */
function retryAfterOf({ headers }: Response): number | undefined {
  const header = headers.get('retry-after') ?? '';
  const delay = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return delay > 0 ? delay : undefined;
}

export async function post(webhook: Webhook, alert: Alert, { secrets, signal }: Execution): Promise<void> {
  const { url } = webhook;
  const address = (typeof url === 'string' ? url : secrets.read(url.name)).trim();
  // A hook's path is its password, so no message shows it, secret or not.
  const place =
    typeof url === 'string' ? `at ${URL.canParse(url) ? new URL(url).host : '?'}` : `in the secret ${url.name}`;
  const refuse = (problem: string, retryAfter?: number) =>
    new Rejection(`The webhook ${place} ${problem}.`, {
      name: 'WebhookError',
      details: retryAfter === undefined ? undefined : { retryAfter },
    });
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address)) throw refuse('is not an http or https URL');

  // `fetch` refuses a URL with credentials in it.
  const target = new URL(address);
  const login = target.username && decodeURIComponent(`${target.username}:${target.password}`);
  const body = (await ownBody(webhook, alert)) ?? JSON.stringify(defaultBody(alert, target.hostname));
  const response = await fetch(Object.assign(target, { username: '', password: '' }), {
    method: 'POST',
    headers: {
      'content-type': 'application/json',
      ...(login && { authorization: `Basic ${Buffer.from(login).toString('base64')}` }),
    },
    body,
    // Following a redirect would turn the POST into a GET, and lose the alert while seeming to succeed.
    redirect: 'manual',
    signal: timeLimit(signal, TIMEOUT_MS),
  }).catch((error: Error) => {
    throw refuse(`could not be reached (${(error.cause as NodeJS.ErrnoException | undefined)?.code ?? error.name})`);
  });
  await response.body?.cancel();
  if (!response.ok) throw refuse(`answered ${response.status} ${response.statusText}`.trim(), retryAfterOf(response));
}
