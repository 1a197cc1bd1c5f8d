// The graphs that tempodag and the baseline both run. Parents come before their children.

export type Graph = { id: string; parents: string[] }[];

const range = (length: number) => Array.from({ length }, (_, index) => index);

const chain = (length: number): Graph =>
  range(length).map((index) => ({ id: `t${index}`, parents: index === 0 ? [] : [`t${index - 1}`] }));

const layered = (widths: number[]): Graph =>
  widths.flatMap((width, depth) =>
    range(width).map((index) => ({
      id: `t${depth}_${index}`,
      parents: depth === 0 ? [] : [index, index + 1].map((above) => `t${depth - 1}_${above % widths[depth - 1]!}`),
    })),
  );

function fan(width: number): Graph {
  const middle = range(width).map((index) => ({ id: `t${index}`, parents: ['root'] }));
  return [{ id: 'root', parents: [] }, ...middle, { id: 'join', parents: middle.map(({ id }) => id) }];
}

export const GRAPHS = {
  chain3: () => chain(3),
  chain100: () => chain(100),
  layered60: () => layered([7, 22, 12, 14, 5]),
  fan1000: () => fan(1000),
  fan10000: () => fan(10_000),
};

export type GraphName = keyof typeof GRAPHS;

export const FIRST_DAY = '2000-01-01';
/** The DAGs' `end`. It has passed, so nothing runs but what is asked for. */
export const LAST_DAY = '2020-01-01';
export const day = (index: number) => new Date(Date.parse(FIRST_DAY) + index * 86_400_000).toISOString().slice(0, 10);

export const DAY_MS = 86_400_000;
/** In the project's folder. Each task that is due at midnight adds a line, with the time when it started. */
export const STARTS_FILE = 'starts';
export const numbered = (prefix: string, count: number) => range(count).map((index) => `${prefix}${index}`);
