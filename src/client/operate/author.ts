import { userInfo } from 'node:os';
import type { Author } from '../../protocol/history.js';
import { refuse } from '../../core/keeper/index.js';

const NAME_CHARACTERS = 200;
const NOTE_CHARACTERS = 2000;

export type NamedAuthor = Author & { by: string };

function systemUser(): string {
  try {
    return userInfo().username;
  } catch {
    // A container often runs as a user id that has no name.
    return `uid ${process.getuid?.()}`;
  }
}

function tidy(text: unknown, what: string, most: number): string | undefined {
  if (text === undefined) return undefined;
  if (typeof text !== 'string') refuse(`A ${what} must be text.`);
  const tidied = text.toWellFormed().replace(/\r\n?/g, '\n').trim();
  if (tidied.length > most) refuse(`A ${what} may have ${most} characters, and this has ${tidied.length}. Shorten it.`);
  return tidied || undefined;
}

/** Checks a name and a note, and fills in the name. An empty one counts as none. */
export function nameAuthor(author: Author): NamedAuthor {
  const name = (text: unknown) => tidy(text, 'name', NAME_CHARACTERS)?.replace(/\s+/g, ' ');
  const by = name(author.by) ?? name(process.env.TEMPODAG_USER) ?? systemUser();
  const note = tidy(author.note, 'note', NOTE_CHARACTERS);
  return note === undefined ? { by } : { by, note };
}
