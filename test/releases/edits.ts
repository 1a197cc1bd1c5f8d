// Random DAGs that do sums, and random edits of them. Their code reads what is missing as 0, so only a check can stop it.
import { z } from 'zod';
import { dag, each, task } from '../../src/index.js';
import type { Random } from '../testing/system/random.js';

export interface Step {
  id: string;
  /** Stays through a rename, and makes its result its own. */
  salt: number;
  /** The salts of its sources, by input name. */
  inputs: Record<string, number>;
  /** `mapped` goes over the source `over`, or else over a literal list. */
  form: 'one' | 'list' | 'mapped';
  over?: number;
  /** The property of its output that holds its number. */
  field: string;
}

const NAMES = ['a', 'b', 'c', 'd'];
const LITERAL = [3, 5];

const stepOf = (steps: Step[], salt: number) => steps.find((step) => step.salt === salt);
const numbersIn = (value, field: string): number[] => [value].flat().map((one) => one?.[field] ?? 0);
export const totalOf = (output): number => [output].flat().reduce((sum, one) => sum + Object.values(one)[0], 0);

/** What a task or item returns, given the numbers of each input and of its element. */
function resultOf({ salt, form, field }: Step, inputs: [string, number[]][], element = 0) {
  const weighed = inputs.flatMap(([name, numbers]) => numbers.map((number) => number * (NAMES.indexOf(name) + 2)));
  const total = weighed.reduce((sum, number) => sum + number, salt + 7 * element);
  return form === 'list' ? [{ [field]: total }, { [field]: total + 1 }] : { [field]: total };
}

/** By salt, the total that each task gives when one version runs it all. */
export function totalsOf(steps: Step[]): Map<number, number> {
  const numbers = new Map<number, number[]>();
  for (const step of steps) {
    const inputs = Object.entries(step.inputs).map(([name, salt]): [string, number[]] => [name, numbers.get(salt)]);
    const elements = step.form === 'mapped' ? (numbers.get(step.over) ?? LITERAL) : [0];
    numbers.set(
      step.salt,
      elements.flatMap((element) => numbersIn(resultOf(step, inputs, element), step.field)),
    );
  }
  return new Map([...numbers].map(([salt, all]) => [salt, all.reduce((sum, number) => sum + number)]));
}

export function dagOf(steps: Step[]) {
  const tasks = new Map();
  for (const step of steps) {
    const { id, salt, form, over, field } = step;
    const read = (value, source: number) => {
      const from = stepOf(steps, source);
      return Array.isArray(value) === (from.form !== 'one') ? numbersIn(value, from.field) : [0];
    };
    const sources = Object.entries(step.inputs);
    const one = z.object({ [field]: z.number() });
    const inputs = Object.fromEntries(sources.map(([name, source]) => [name, tasks.get(source)]));
    if (form === 'mapped') inputs.element = each(tasks.get(over) ?? LITERAL);
    const run = ({ inputs: given }) =>
      resultOf(
        step,
        sources.map(([name, source]) => [name, read(given[name], source)]),
        over === undefined ? given.element : numbersIn(given.element, stepOf(steps, over).field)[0],
      );
    tasks.set(salt, task({ id, inputs, output: form === 'list' ? z.array(one) : one, run }));
  }
  return dag({ id: 'sums', tasks: [...tasks.values()], onFailure() {} });
}

function wire(random: Random, step: Step, earlier: Step[]): void {
  step.inputs = Object.fromEntries(
    NAMES.filter(() => earlier.length > 0 && random.chance(0.35)).map((name) => [name, random.pick(earlier).salt]),
  );
}

function reform(random: Random, step: Step, earlier: Step[], form: Step['form']): void {
  step.form = form;
  step.over = form === 'mapped' ? random.pick(earlier.filter((other) => other.form !== 'one'))?.salt : undefined;
}

function add(random: Random, steps: Step[], at: number): Step {
  const salt = random.between(1, 1_000_000);
  const step: Step = { id: `t${salt}`, salt, inputs: {}, form: 'one', field: 'rows' };
  wire(random, step, steps.slice(0, at));
  reform(random, step, steps.slice(0, at), random.pick(['one', 'one', 'list', 'mapped']));
  steps.splice(at, 0, step);
  return step;
}

export function randomSteps(random: Random): Step[] {
  const steps: Step[] = [];
  for (let count = random.between(3, 6); count > 0; count--) add(random, steps, steps.length);
  return steps;
}

const EDITS: Record<string, (random: Random, steps: Step[], at: number) => void> = {
  add(random, steps, at) {
    const { salt } = add(random, steps, at);
    if (random.chance(0.7)) random.pick(steps.slice(at + 1)).inputs[random.pick(NAMES)] = salt;
  },
  remove: (_, steps, at) => void (steps.length > 1 && steps.splice(at, 1)),
  rename: (_, steps, at) => void (steps[at].id += 'x'),
  rewire: (random, steps, at) => wire(random, steps[at], steps.slice(0, at)),
  map: (random, steps, at) =>
    reform(random, steps[at], steps.slice(0, at), steps[at].form === 'mapped' ? 'one' : 'mapped'),
  reshape: (_, steps, at) => void (steps[at].field += '2'),
};

export function edited(random: Random, old: Step[]): Step[] {
  const steps = structuredClone(old);
  // Mapping a list task and then unmapping it would change its sum and not its wiring, which only a build keeps apart.
  const edits = new Set(Array.from({ length: random.pick([1, 1, 2, 4]) }, () => random.pick(Object.values(EDITS))));
  for (const edit of edits) edit(random, steps, random.between(0, steps.length - 1));
  for (const step of steps) {
    step.inputs = Object.fromEntries(Object.entries(step.inputs).filter(([, salt]) => stepOf(steps, salt)));
    if ((stepOf(steps, step.over)?.form ?? 'one') === 'one') step.over = undefined;
  }
  return steps;
}
