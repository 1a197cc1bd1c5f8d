import { TempodagError } from '../base/errors.js';

/** Twice the longest cron expression that says nothing twice. It bounds the work of every parser here. */
export const LONGEST_TEXT = 1000;

/** A person's text with its spacing made regular. `what` is such as `a date`. */
export function tidy(text: string, what: string): string {
  const tidied = text.trim().replace(/\s+/g, ' ');
  if (tidied.length <= LONGEST_TEXT) return tidied;
  throw new TempodagError(
    'bad_input',
    `"${tidied.slice(0, 40).toWellFormed()}..." is too long to be ${what}. Use at most ${LONGEST_TEXT} characters.`,
  );
}
