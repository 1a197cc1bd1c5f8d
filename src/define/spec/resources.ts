import type { Alert } from '../../protocol/report.js';
import { guard, type Branded } from './brand.js';
import { secretNames } from './secret-names.js';

export interface Secret extends Branded<'secret'> {
  readonly name: string;
}

export interface Pool extends Branded<'pool'> {
  readonly name: string;
  readonly slots: number;
  readonly options?: PoolOptions;
}

export interface PoolOptions {
  /** The most attempts that start in any such span, as in `'6/s'`, `'100/m'` or `'1/10s'`. */
  rate?: string;
}

export interface Asset extends Branded<'asset'> {
  readonly name: string;
}

export interface Webhook extends Branded<'webhook'> {
  readonly url: string | Secret;
  readonly options?: WebhookOptions;
}

export interface WebhookOptions {
  /** Given the whole alert, it returns what to post instead: a value to send as JSON, or JSON that is already text. */
  body?: (alert: Alert) => unknown;
}

/** It runs on a worker. One that throws is retried, and never changes the run's state. */
export type Callback = ((alert: Alert) => unknown) | Webhook;

/**
 * A string that the worker reads from the variable `name`, the file named by `<name>_FILE`, or the project's `.env`.
 * It never reaches Temporal, and is masked in logs and errors. Only programs that declare it inherit it.
 */
export function secret(name: string): Secret {
  secretNames.add(name);
  // In a template string it would otherwise become "[object Object]", and nothing would say so.
  return Object.defineProperty({ $tempodag: 'secret', name }, Symbol.toPrimitive, { value: refuseAsText });
}

function refuseAsText(): never {
  throw new TypeError('A secret() has no text until a task runs. Pass it whole, in `inputs`, `env` or webhook().');
}

/** Lets at most `slots` tasks run at once, across all the DAGs and workers of the project. */
export function pool(name: string, slots: number, options?: PoolOptions): Pool {
  return { $tempodag: 'pool', name, slots, options };
}

/** Names data that a task `produces`, and that a DAG can start on with `onAssets`. */
export function asset(name: string): Asset {
  return { $tempodag: 'asset', name };
}

/**
 * A callback that posts JSON: the alert's `text`, which Slack-style hooks display, its link, and the run's ids, dates,
 * state and error. Outputs, params and events are posted only if `body` puts them in.
 */
export function webhook(url: string | Secret, options?: WebhookOptions): Webhook {
  return { $tempodag: 'webhook', url, options };
}

export const isSecret = guard<Secret>('secret');
export const isPool = guard<Pool>('pool');
export const isAsset = guard<Asset>('asset');
export const isWebhook = guard<Webhook>('webhook');
