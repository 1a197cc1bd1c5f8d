// tempodag's side of the benchmark. The DAG files of its projects export what these functions make.
import { appendFileSync } from 'node:fs';
import { dag, each, every, task, type Task } from 'tempodag';
import { DAY_MS, FIRST_DAY, type GraphName, GRAPHS, LAST_DAY, STARTS_FILE } from './shapes.js';

const daily = { schedule: '@daily', start: FIRST_DAY, end: LAST_DAY };

export function graphDag(name: GraphName, id: string = name) {
  const tasks = new Map<string, Task>();
  for (const { id, parents } of GRAPHS[name]()) {
    tasks.set(id, task({ id, after: parents.map((parent) => tasks.get(parent)!), run: () => {} }));
  }
  return dag({ id, ...daily, tasks: [...tasks.values()] });
}

export function mapDag(id: string, length: number) {
  const list = task({ id: 'list', run: () => Array.from({ length }, (_, index) => index) });
  const double = task({ id: 'double', batch: 1000, inputs: { n: each(list) }, run: ({ inputs }) => inputs.n * 2 });
  const sum = task({
    id: 'sum',
    inputs: { doubled: double },
    run({ inputs }) {
      const total = inputs.doubled.reduce((a, b) => a + b, 0);
      if (total !== length * (length - 1)) throw new Error(`The sum is wrong: ${total}.`);
    },
  });
  return dag({ id, ...daily, tasks: [sum] });
}

/** Its first interval ends at `due`. */
export const dueDag = (id: string, due: number) =>
  dag({
    id,
    schedule: every('24h'),
    start: new Date(due - DAY_MS).toISOString(),
    tasks: [task({ id: 'only', run: () => appendFileSync(STARTS_FILE, `${Date.now()}\n`) })],
  });
