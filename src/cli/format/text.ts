import { stripVTControlCharacters } from 'node:util';
import Table from 'cli-table3';
import picocolors from 'picocolors';

const { env, stdout, stderr } = process;
// By itself picocolors also colours pipes when CI is set, and scripts read those.
export const colors = picocolors.createColors(
  picocolors.isColorSupported && Boolean(env.FORCE_COLOR ? env.FORCE_COLOR !== '0' : stdout.isTTY && stderr.isTTY),
);

/** Users' text, with nothing left that could steer a terminal. */
export function plainLines(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/\r\n?/g, '\n')
    .replace(/(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, '');
}

/** The same on one line, cut to `width`. */
export function plain(text: string, width = Infinity): string {
  const line = plainLines(text.slice(0, width * 8))
    .replace(/\s+/g, ' ')
    .trim();
  return line.length > width ? `${line.slice(0, width - 1)}…` : line;
}

export const indent = (text: string, by = '  '): string => text.replace(/^(?=.)/gm, by);

export const count = (amount: number, noun: string): string =>
  `${amount.toLocaleString('en-US')} ${noun}${amount === 1 ? '' : 's'}`;

/** Text as one word of a command that can be pasted into a shell. */
export const quoted = (text: string): string =>
  /^[\w./:@+-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;

/** The first few, and how many more there are. */
export function some(names: string[], shown = 8): string {
  const rest = names.length - shown;
  return names.slice(0, shown).join(', ') + (rest > 0 ? ` and ${rest.toLocaleString('en-US')} more` : '');
}

/** Text is made plain. Only a cell that has a `paint` gets colour. */
export type Cell = string | number | undefined | { text: string; paint: (text: string) => string };

const BORDERS = ['top', 'bottom', 'mid'].flatMap((line) =>
  line === 'mid' ? ['mid', 'mid-mid', 'left-mid', 'right-mid'] : [line, `${line}-mid`, `${line}-left`, `${line}-right`],
);

export function render(cell: Cell): string {
  return typeof cell === 'object' ? cell.paint(plain(cell.text)) : plain(String(cell ?? ''));
}

/** Columns without borders. One that is empty in every row is left out. With `fit`, rows are cut to the terminal. */
export function table(head: string[], rows: Cell[][], { fit = false } = {}): string {
  const texts = rows.map((row) => head.map((_, column) => render(row[column])));
  const used = head.map((_, column) => texts.some((row) => row[column]));
  const grid = new Table({
    chars: { ...Object.fromEntries(BORDERS.map((name) => [name, ''])), left: '', right: '', middle: '  ' },
    style: { 'padding-left': 0, 'padding-right': 0, head: [], border: [] },
  });
  for (const row of [head.map(colors.dim), ...texts]) grid.push(row.filter((_, column) => used[column]));
  const width = (fit && stdout.columns) || Infinity;
  return grid
    .toString()
    .replace(/ +$/gm, '')
    .replace(/^.+$/gm, (line) => cut(line, width));
}

function cut(line: string, width: number): string {
  const excess = stripVTControlCharacters(line).length - width;
  if (excess <= 0) return line;
  // Colour is in the early columns. If the cut would reach them, do without it.
  const kept = line.slice(-excess - 1).includes('\x1b') ? stripVTControlCharacters(line) : line;
  return `${kept.slice(0, -excess - 1)}…`;
}
