import { LIMITS } from '../base/limits.js';
import type { Context } from '../define/spec/context.js';
import type { Task } from '../define/spec/handles.js';
import { type Output, toOutput } from './output.js';
import { Rejection } from './rejection.js';
import type { Secrets } from './secrets.js';

const CUT = '\n(The rest of this message was cut.)';

/** What the approver reads. It travels to the run as the attempt's output. */
export async function messageOf({ options }: Task, context: Context, secrets: Secrets): Promise<Output | undefined> {
  const given: unknown = typeof options.message === 'function' ? await options.message(context) : options.message;
  if (typeof given !== 'string') {
    throw new Rejection("The approval's `message` did not return a string. Return the text that the approver reads.");
  }
  // Before the cut, which could leave a part of a secret.
  toOutput(given, secrets, 'message');
  const most = LIMITS.approvalMessageCharacters;
  const text = given.length > most ? given.slice(0, most - CUT.length) + CUT : given;
  return toOutput(text.toWellFormed(), secrets, 'message');
}
