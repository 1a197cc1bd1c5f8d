import { Options } from '../compiler/options.js';
import { TempodagError } from '../errors.js';

/** Test runners check no types, and a misspelt `mocks` would run the real tasks. */
export function checkOptions(given: unknown, known: string[], of: string): void {
  const refuse = (cause: string, fix: string) => {
    throw new TempodagError('bad_input', `${cause} ${fix}`);
  };
  new Options(given, refuse, 'options.').allowOnly(new Set(known), of);
}
