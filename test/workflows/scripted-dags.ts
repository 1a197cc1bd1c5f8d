// DAGs made from scripts that say what each task does. The test and its worker both load them.
import fc from 'fast-check';
import { dag, each, sensor, skip, task, when } from 'tempodag';
import { TRIGGER_RULES } from '../../src/protocol/plan.js';
import { cases, tasksOf } from '../core/run/conformance-cases.js';

function act(does, output) {
  if (does === 'fail') throw new Error('It was told to fail.');
  return does === 'skip' ? skip('It was told to skip.') : output;
}

export const conformance = fc.sample(fc.shuffledSubarray(cases, { minLength: 20, maxLength: 20 }), {
  seed: 3,
  numRuns: 1,
})[0];

export const conforming = conformance.map((one, n) => {
  const tasks = new Map();
  for (const { id, after, whens, rule, does } of tasksOf(one)) {
    const parents = after.map((parent) => (whens.includes(parent) ? when(tasks.get(parent), id) : parent));
    tasks.set(id, task({ id, after: parents, rule, run: () => act(does, does.branch) }));
  }
  return dag({ id: `case${n}`, tasks: [...tasks.values()] });
});

const shape = fc.record({
  parents: fc.array(fc.nat(), { minLength: 1, maxLength: 3 }),
  rule: fc.oneof(fc.constant('all_success'), fc.constant('all_done'), fc.constantFrom(...TRIGGER_RULES)),
  kind: fc.constantFrom('task', 'task', 'map', 'batch', 'sensor', 'branch'),
  retries: fc.nat(2),
  allowFailure: fc.boolean(),
  /** What it does, by attempt and item. */
  script: fc.array(fc.constantFrom('fail', 'fail', 'skip', ...Array(7).fill('succeed')), {
    minLength: 5,
    maxLength: 5,
  }),
});

/** Under these rules a task may start while a parent runs, so timing decides what it could read. */
const EARLY = ['one_success', 'one_failed', 'one_done', 'always'];

function randomTask(tasks, { parents, kind, script, ...options }) {
  const id = `t${tasks.length}`;
  const [first, ...after] = new Set(tasks.length === 0 ? [] : parents.map((n) => tasks[n % tasks.length]));
  const run = ({ inputs, attempt, index = 0 }) =>
    act(script[(attempt + index) % script.length], [id, attempt, JSON.stringify(inputs).length]);
  const common = { id, ...options, retryDelay: '10ms', run };
  if (!first) return task(common);
  if (kind === 'branch') return task({ ...common, after: [when(first, 1), ...after] });
  if (EARLY.includes(options.rule)) return task({ ...common, after: [first, ...after] });
  if (kind === 'map' || kind === 'batch') {
    return task({ ...common, after, inputs: { x: each(first) }, batch: kind === 'batch' ? 2 : undefined });
  }
  return (kind === 'sensor' ? sensor : task)({ ...common, after, inputs: { x: first } });
}

const shapes = fc.tuple(fc.array(shape, { minLength: 6, maxLength: 10 }), fc.constantFrom(undefined, 1, 3));

export const random = fc.sample(fc.noBias(shapes), { seed: 20241003, numRuns: 20 }).map(([nodes, maxParallel], n) => {
  const tasks = [];
  for (const node of nodes) tasks.push(randomTask(tasks, node));
  return dag({ id: `random${n}`, maxParallel, tasks });
});
