/** Text as one word of a command that can be pasted into a shell. */
export const shellWord = (word: string): string =>
  /^[\w.:+-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
