import { pathToFileURL } from 'node:url';
import { inspect, types } from 'node:util';
import { packagePath } from '../base/package-path.js';
import { isTooDeep, type Json } from '../base/json.js';
import type { TaskError } from '../protocol/report.js';
import type { Secrets } from './secrets.js';

// An error is kept in history for every attempt, so its size is capped. These count characters.
const MAX_MESSAGE = 4000;
const MAX_FRAMES = 4000;
const MAX_DETAILS = 16_000;
const MAX_CAUSES = 4;

const FRAME = /^\s+at /;
const OWN_CODE = [packagePath('dist'), packagePath('activities')].flatMap((path) => [path, pathToFileURL(path).href]);

const clip = (text: string, length: number) =>
  text.length <= length ? text : `${text.slice(0, length)}… (${text.length - length} more characters)`;

const isUsersFrame = (line: string) =>
  FRAME.test(line) && !/[( ]node:(internal|async_hooks)/.test(line) && !OWN_CODE.some((path) => line.includes(path));

function detailsOf(error: object, secrets: Secrets): Json | undefined {
  if (!('details' in error) || error.details === undefined) return undefined;
  try {
    const details = secrets.maskJson(error.details);
    const text = JSON.stringify(details);
    return text.length <= MAX_DETAILS && !isTooDeep(details) ? details : clip(text, MAX_DETAILS);
  } catch {
    // They are not JSON.
    return undefined;
  }
}

/** The errors inside an `AggregateError`, to follow its own message. */
function listOf(errors: unknown[]): string {
  const messages = errors.map((error) => {
    const { message } = Object(error) as Partial<Error>;
    return message || (typeof error === 'string' ? error : inspect(error, { maxStringLength: null }));
  });
  return `: ${[...new Set(messages)].join('; ')}`;
}

/** Describes whatever user code threw. Masking comes before clipping, which could leave half a secret. */
export function toTaskError(thrown: unknown, secrets: Secrets, depth = 0): TaskError {
  const mask = secrets.mask();
  const clean = (text: string, length: number) => clip(mask.apply(text), length).toWellFormed();
  const error = Object(thrown) as Partial<AggregateError>;
  if (!types.isNativeError(thrown) && typeof error.message !== 'string') {
    const shown = typeof thrown === 'string' ? thrown : inspect(thrown, { maxStringLength: null });
    return { name: 'Error', message: clean(shown, MAX_MESSAGE) };
  }

  const name = clean(String(error.name ?? 'Error'), 100);
  // A failed connection to several addresses is an AggregateError with no message of its own.
  const cause = error.cause ?? (Array.isArray(error.errors) ? (error.errors[0] as unknown) : undefined);
  const several = Array.isArray(error.errors) && error.errors.length > 1 ? listOf(error.errors as unknown[]) : '';
  const own = String(error.message || (several && name) || (cause as Error | undefined)?.message || name);
  const message = clean(own + several, MAX_MESSAGE);
  const frames = mask
    .apply(typeof error.stack === 'string' ? error.stack : '')
    .split('\n')
    .filter((line) => isUsersFrame(line) && !message.includes(line));
  const details = detailsOf(error, secrets);
  return {
    name,
    message,
    ...(frames.length > 0 && { stack: `${name}: ${message}\n${clip(frames.join('\n'), MAX_FRAMES)}` }),
    ...(details !== undefined && { details }),
    ...(cause !== undefined &&
      cause !== null &&
      depth < MAX_CAUSES && { cause: toTaskError(cause, secrets, depth + 1) }),
  };
}

/** An error as the end of a log shows it. */
export function formatTaskError({ name, message, stack, cause }: TaskError): string {
  return `${stack ?? `${name}: ${message}`}\n${cause ? `Caused by: ${formatTaskError(cause)}` : ''}`;
}

/** Thrown where a request has no outcome to carry its error. */
export class WorkFailure extends Error {
  constructor(readonly error: TaskError) {
    super(error.message);
    this.name = error.name;
    this.stack = error.stack;
  }
}
