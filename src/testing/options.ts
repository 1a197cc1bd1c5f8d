import { Options } from '../define/compile/options.js';
import { isRecord } from '../define/compile/readers.js';
import { TempodagError } from '../base/errors.js';
import type { Json } from '../base/json.js';
import type { Alert, AssetEvent, RunReason } from '../protocol/report.js';
import type { Mocks } from './mocks.js';

export interface SimulateOptions {
  /** A logical date in the DAG's zone. Default `latest`: the latest finished interval, or now without a schedule. */
  date?: string | Date;
  params?: Json;
  /**
   * Stand-ins by task id or item, or a list of those from `mock()`. Every other task really runs, and a `waitFor`
   * succeeds at once. A `workflow` or `activity` task that is reached needs one.
   */
  mocks?: Mocks | readonly Mocks[];
  /** Values by name. They come before the process's variables and `.env`, and are masked as any secret is. */
  secrets?: Readonly<Record<string, string>>;
  /** What tasks get as `assetEvents`. Under `onAssets` they also give the run its interval, and its default `date`. */
  assetEvents?: AssetEvent[];
  /** What `previous()` gives, by the id of the task that it names. Default: nothing, as on a first date. */
  previous?: Readonly<Record<string, Json>>;
  /** What tasks get as `reason`. Default `manual`, or `asset` for a run that `assetEvents` started. */
  reason?: RunReason;
  /** Told of each call of a callback. Functions are then called, but a `webhook` is never posted to. */
  onAlert?: (alert: Alert) => void;
  /** Receives what tasks write with `log`, and what their programs print. */
  onLog?: (taskId: string, text: string) => void;
}

/** Test runners check no types, and a misspelt `mocks` would run the real tasks. */
export function checkOptions(given: unknown, known: string[], of: string): void {
  const refuse = (cause: string, fix: string) => {
    throw new TempodagError('bad_input', `${cause} ${fix}`);
  };
  new Options(given, refuse, 'options.').allowOnly(new Set(known), of);
}

export function secretsOf({ secrets = {} }: SimulateOptions): Map<string, string> {
  const entries = isRecord(secrets) ? Object.entries(secrets) : undefined;
  if (entries?.every(([, value]) => typeof value === 'string' && value !== '')) return new Map(entries);
  const fix = "Give each secret's name and its text, which may not be empty, as in secrets: { API_KEY: 'test-key' }.";
  throw new TempodagError('bad_input', `options.secrets is not an object of texts. ${fix}`);
}
