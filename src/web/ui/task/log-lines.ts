// eslint-disable-next-line no-control-regex -- a terminal's colour and cursor codes
const ESCAPES = /\u001b\[[0-9;?]*[A-Za-z]/g;

/** A progress bar ends each line with a bare `\r`. One at the very end may yet turn out to be half of `\r\n`. */
const LINE_END = /\r?\n|\r(?=[^\n])/;

/** Adds a piece of a log to its lines, of which the last is still open. */
export function addText(lines: string[], text: string): void {
  for (const line of ((lines.pop() ?? '') + text).split(LINE_END)) lines.push(line);
}

/** A line as it is shown, and so as it is searched. */
export const plainText = (line: string): string =>
  line.includes('\u001b') || line.endsWith('\r') ? line.replace(ESCAPES, '').replace(/\r$/, '') : line;
