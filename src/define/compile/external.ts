// The options of `workflow` and `activity` tasks.
import { TempodagError } from '../../base/errors.js';
import type { ExternalKind } from '../../protocol/external.js';
import type { ExternalTarget } from '../../protocol/plan.js';
import { isSecret } from '../spec/resources.js';
import type { Options } from './options.js';
import * as read from './readers.js';

/** Temporal on SQL holds no longer name. */
const LONGEST_NAME = 255;
const KEEP_SECRETS =
  "Give the secret to the other application's worker, since arguments are kept in Temporal's history.";

function name(value: unknown): string {
  const fits = typeof value === 'string' && value !== '' && value === value.trim() && value.length <= LONGEST_NAME;
  // Temporal refuses the command for a queue of its own, which would stop the run for good.
  if (fits && value.isWellFormed() && !value.startsWith('/_sys/')) return value;
  const fix = 'Use the text that the other application gives Temporal.';
  return read.refuse(value, `a name of up to ${LONGEST_NAME} characters`, fix);
}

function args(value: unknown): void {
  if (typeof value === 'function') return;
  if (!Array.isArray(value))
    read.refuse(value, 'a list of arguments', 'Use an array, even for one, or a function that returns it.');
  const holdsSecret = (part: unknown, seen: Set<unknown>): boolean =>
    isSecret(part) ||
    (typeof part === 'object' &&
      part !== null &&
      !seen.has(part) &&
      Object.values(part).some((inner) => holdsSecret(inner, seen.add(part))));
  if (holdsSecret(value, new Set())) throw new TempodagError('bad_input', `It holds a secret. ${KEEP_SECRETS}`);
}

function inputs(value: unknown): void {
  const [secret] = Object.entries(value ?? {}).find(([, source]) => isSecret(source)) ?? [];
  if (secret !== undefined) throw new TempodagError('bad_input', `"${secret}" is a secret. ${KEEP_SECRETS}`);
}

export function readExternal(kind: ExternalKind, options: Options): ExternalTarget {
  options.read('args', args);
  options.read('inputs', inputs);
  return {
    type: options.require('type', name, `Name the ${kind}, as in type: 'sendInvoices'.`) ?? '',
    taskQueue:
      options.require('taskQueue', name, "Name the queue that its workers poll, as in taskQueue: 'billing'.") ?? '',
    heartbeatTimeout: options.read('heartbeatTimeout', read.positiveDuration),
    plain: options.read('codec', read.flag) === false || undefined,
  };
}
