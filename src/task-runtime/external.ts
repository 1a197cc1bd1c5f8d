// The two steps of a `workflow` or `activity` task that need its code: the arguments, and what came back.
import type { Json } from '../base/json.js';
import { LIMITS } from '../base/limits.js';
import type { Context } from '../define/spec/context.js';
import type { Task } from '../define/spec/handles.js';
import type { Returned } from '../protocol/external.js';
import { toOutput } from './output.js';
import { FinalRejection, Rejection } from './rejection.js';
import type { Secrets } from './secrets.js';

export const isExternal = ({ kind }: Task): boolean => kind === 'workflow' || kind === 'activity';

export async function argsOf({ options }: Task, context: Context, secrets: Secrets): Promise<Json[]> {
  const given: unknown = typeof options.args === 'function' ? await options.args(context) : (options.args ?? []);
  if (!Array.isArray(given)) {
    const message = '`args` did not return an array. Return the list of arguments, even for one, as in [inputs.total].';
    throw new FinalRejection(message, { name: 'ArgumentsError' });
  }
  const { text, bytes } = toOutput(given, secrets, 'args')!;
  const isItem = context.index !== undefined;
  const most = isItem ? LIMITS.externalItemArgsBytes : LIMITS.externalArgsBytes;
  if (bytes <= most) return JSON.parse(text) as Json[];
  const message =
    `The arguments are over the limit of ${most / 1024} KB${isItem ? ' for an item' : ''}. ` +
    'Write the data to a file or table, and pass its address.';
  throw new FinalRejection(message, { name: 'ArgumentsError' });
}

/** What `check` makes of the call's result. Throws what the call failed with. */
export async function outputOfCall<Output>(returned: Returned, check: (result: unknown) => Promise<Output>) {
  if ('error' in returned) {
    const { name, message } = returned.error;
    throw new (returned.retryable ? Rejection : FinalRejection)(message, { name });
  }
  return check(returned.result).catch((error: unknown) => {
    // The other application has done its work, so a retry could only check the same result.
    throw error instanceof Rejection ? new FinalRejection(error.message, { name: error.name }) : error;
  });
}
