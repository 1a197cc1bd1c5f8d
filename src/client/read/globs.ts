import picomatch from 'picomatch';
import { TempodagError } from '../../base/errors.js';

const NAMED = 10;

export function matcherOf(glob: string): (dagId: string) => boolean {
  const matches = picomatch(glob, { dot: true });
  // Given a second argument, as by `filter`, it would answer with an object.
  return (dagId) => matches(dagId);
}

export const nameSome = (ids: string[]): string =>
  `${ids.slice(0, NAMED).join(', ')}${ids.length > NAMED ? ` and ${ids.length - NAMED} more` : ''}`;

export function matchesNothing(glob: string, known: string[], address: string): TempodagError {
  const hint = known.length > 0 ? `It has ${nameSome(known)}.` : 'Run `tempodag deploy`.';
  return new TempodagError('not_found', `No DAG that is deployed at ${address} matches "${glob}". ${hint}`);
}

/** For a glob that was given where one DAG is wanted. */
export function refuseGlob(glob: string, known: string[], address: string): TempodagError {
  const matched = known.filter(matcherOf(glob));
  if (matched.length === 0) return matchesNothing(glob, known, address);
  return new TempodagError(
    'bad_input',
    `This takes one DAG's id, and "${glob}" is a glob. Name one of ${nameSome(matched)}.`,
  );
}
