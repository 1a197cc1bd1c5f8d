import { TOO_DEEP } from '../base/json.js';
import { LIMITS } from '../base/limits.js';
import { formatPath } from '../define/spec/issues.js';
import { FinalRejection, Rejection } from './rejection.js';
import type { Secrets } from './secrets.js';

/** An output that has passed every check. */
export interface Output {
  text: string;
  bytes: number;
  /** Set for an array. */
  length?: number;
  /** As in `Origin`. */
  conversion?: string;
}

const refuse = (message: string) => new Rejection(message, { name: 'OutputError' });

export const tooLarge = (): Rejection =>
  new FinalRejection(
    `The output is over the limit of ${LIMITS.outputBytes / 1024 / 1024} MB. ` +
      'Write the data to a file or table, and return its address.',
    { name: 'OutputError' },
  );

/** What `value` is, if JSON would not bring it back the same. It does not look inside. */
function unfaithful(value: unknown): string | undefined {
  if (value === null || typeof value === 'string' || typeof value === 'boolean') return undefined;
  if (typeof value === 'number') return Number.isFinite(value) ? undefined : String(value);
  if (typeof value === 'bigint') return 'a BigInt';
  if (typeof value !== 'object') return value === undefined ? 'undefined' : `a ${typeof value}`;
  if (Array.isArray(value)) return undefined;
  // Plain objects of any realm have at most one prototype above them.
  const prototype = Object.getPrototypeOf(value) as object | null;
  if (prototype === null || Object.getPrototypeOf(prototype) === null) return undefined;
  const name = value.constructor?.name || 'class instance';
  return `${/^[AEIO]/.test(name) ? 'an' : 'a'} ${name}`;
}

function inspectOutput(output: unknown, secrets: Secrets, name: string): void {
  const path: (string | number)[] = [];
  const ancestors = new Set<unknown>();
  /** Never more than the size of the JSON, so that a huge output is refused before it is copied. */
  let size = 0;

  function checkText(text: string): void {
    size += text.length;
    if (size > LIMITS.outputBytes) throw tooLarge();
    const secret = secrets.foundIn(text);
    if (secret === undefined) return;
    throw refuse(
      `${formatPath(name, path)} holds the secret ${secret}, and outputs are kept in Temporal's history. ` +
        'Leave it out, and give the secret to the tasks that need it.',
    );
  }

  function visit(value: unknown): void {
    const kind = ancestors.has(value) ? 'a reference to an object that holds it' : unfaithful(value);
    if (kind) {
      throw refuse(
        `${formatPath(name, path)} is ${kind}, which JSON would not bring back the same. ` +
          'Return only strings, finite numbers, booleans, null, arrays and plain objects.',
      );
    }
    if (typeof value !== 'object' || value === null) return checkText(String(value));
    if (ancestors.add(value).size > LIMITS.jsonDepth) {
      throw new FinalRejection(`The ${name} ${TOO_DEEP}`, { name: 'OutputError' });
    }
    for (const [key, inner] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
      // A property that is undefined reads the same once it is left out.
      if (inner === undefined && typeof key === 'string') continue;
      if (typeof key === 'string') checkText(key);
      path.push(key);
      visit(inner);
      path.pop();
    }
    ancestors.delete(value);
  }

  visit(output);
}

/** Throws if the value is not faithful JSON, holds a secret or is too large. Nothing gives undefined. */
export function toOutput(value: unknown, secrets: Secrets, name = 'output'): Output | undefined {
  if (value === undefined) return undefined;
  inspectOutput(value, secrets, name);
  const text = JSON.stringify(value);
  const bytes = Buffer.byteLength(text);
  if (bytes > LIMITS.outputBytes) throw tooLarge();
  return { text, bytes, ...(Array.isArray(value) && { length: value.length }) };
}
