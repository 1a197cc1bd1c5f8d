// Which release made a thing that Temporal holds. Later releases rely on these shapes, so none may change.
import { TempodagError } from '../base/errors.js';

/** The number of this release, and the `format` of all that it stores. */
export const FORMAT = 2;

/** The one argument of every workflow, and of every activity that runs user code. Release 1 gave `args` bare. */
export interface ReleaseInput<Args extends unknown[] = unknown[]> {
  release: number;
  args: Args;
}

export const toInput = <Args extends unknown[]>(...args: Args): [ReleaseInput<Args>] => [{ release: FORMAT, args }];

export function fromInput(input: readonly unknown[]): ReleaseInput {
  const [first] = input as [ReleaseInput | undefined];
  return typeof first?.release === 'number' ? first : { release: 1, args: [...input] };
}

/** The memo that repeats the `release` of a workflow's input, so that a listing shows it. Release 1 set none. */
export const RELEASE_MEMO_KEY = 'tempodagRelease';
export const RELEASE_MEMO = { [RELEASE_MEMO_KEY]: FORMAT };

export const releaseIn = (memo: Record<string, unknown> | undefined): number =>
  (memo?.[RELEASE_MEMO_KEY] as number | undefined) ?? 1;

/** In a workflow it fails only the workflow task, which Temporal then offers to other workers. */
export class NewerFormat extends TempodagError {
  constructor(what: string, format: number) {
    super(
      'bad_input',
      `${what} has format ${format}, from a newer tempodag, and this one reads formats up to ${FORMAT}. ` +
        'Nothing was changed. Upgrade tempodag on every worker and client.',
    );
  }
}

/** By format, what turns a value of that format into one of the next. A format with no step is read as it is. */
export type Steps<Shape> = Partial<Record<number, (old: Shape) => Shape>>;

/** Gives a stored value in today's format. `what` begins the error for one that is too new. */
export function migrate<Shape extends { format: number }>(what: string, stored: Shape, steps: Steps<Shape>): Shape {
  if (stored.format > FORMAT) throw new NewerFormat(what, stored.format);
  let value = stored;
  for (let { format } = stored; format < FORMAT; format++) {
    value = { ...(steps[format]?.(value) ?? value), format: format + 1 };
  }
  return value;
}
