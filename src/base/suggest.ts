import { distance } from 'fastest-levenshtein';

const fold = (word: string) =>
  word
    .normalize()
    .toLowerCase()
    .replace(/[\s_-]/g, '');

const sorted = (word: string) => [...word].sort().join('');

/** Two letters that change places are one slip. */
function editsBetween(a: string, b: string): number {
  const edits = distance(a, b);
  return edits === 2 && sorted(a) === sorted(b) ? 1 : edits;
}

/** The candidate that `word` is most likely a slip for, if any is close. Case and separators count for nothing. */
export function suggest(word: string, candidates: Iterable<string>): string | undefined {
  const typed = fold(word);
  let best: string | undefined;
  let tooFar = typed.length < 4 ? 2 : Math.max(3, Math.floor(typed.length / 3) + 1);
  for (const candidate of candidates) {
    const folded = fold(candidate);
    if (Math.abs(folded.length - typed.length) >= tooFar) continue;
    const edits = editsBetween(typed, folded);
    if (edits < tooFar) [best, tooFar] = [candidate, edits];
  }
  return best;
}
