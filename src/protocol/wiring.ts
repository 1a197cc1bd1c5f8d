// A task's wiring is all that its code assumes of the graph around it. Code never runs under another wiring.
import { canonical, type Json } from '../base/json.js';
import type { EachSource, Plan, PlanTask } from './plan.js';

/** Two rounds of FNV-1a, since workflows have no `node:crypto`. */
export function fingerprint(text: string): string {
  let [low, high] = [0x811c9dc5, 0x9e3779b9];
  for (let at = 0; at < text.length; at++) {
    low = Math.imul(low ^ text.charCodeAt(at), 0x01000193);
    high = Math.imul(high ^ text.charCodeAt(at), 0x5bd1e995);
  }
  return (high >>> 0).toString(36) + (low >>> 0).toString(36);
}

const distinct = (texts: string[]): string[] => [...new Set(texts)].sort();

/** The paths and types in a value, so that one more element in a literal list is no new wiring. */
function typesIn(value: Json, path = ''): string[] {
  if (Array.isArray(value)) return [`${path}[]`, ...value.flatMap((element) => typesIn(element, `${path}[]`))];
  if (typeof value !== 'object' || value === null) return [`${path}:${value === null ? 'null' : typeof value}`];
  return Object.entries(value).flatMap(([name, inner]) => typesIn(inner, `${path}.${name}`));
}

function wiringOf({ tasks }: Plan, spec: PlanTask, choices: string[]) {
  const { kind, external, inputs = [], each = [], previous = [], rule, teardown } = spec;
  const source = (position: number) => [tasks[position]!.id, tasks[position]!.each !== undefined];
  const list = (from: EachSource) =>
    'task' in from ? [source(from.task), from.keyed] : distinct(from.values.flatMap((value) => typesIn(value)));
  const named = inputs.map((input) => [input.name, 'task' in input ? source(input.task) : input.tasks.map(source)]);
  // Under any other rule, an input may be undefined.
  const strict = inputs.length + each.length === 0 || (rule === undefined && !teardown);
  const wiring = [
    external ? [kind, external.type] : kind === 'shell' ? undefined : kind,
    distinct([...named, ...previous.map(({ name, task }) => [name, task])].map((input) => JSON.stringify(input))),
    each.map((from) => [from.name, list(from)]),
    strict,
    distinct(choices),
  ];
  return fingerprint(JSON.stringify(wiring));
}

const known = new WeakMap<Plan, Map<string, string>>();

/**
 * By task, a fingerprint of its kind, the names and sources of its inputs, what it maps over, whether an input may be
 * missing, and the outputs of it that a `when` looks for. It needs only the Plan, of any format.
 */
export function wiringsOf(plan: Plan): Map<string, string> {
  if (!known.has(plan)) {
    const choices = plan.tasks.map((): string[] => []);
    for (const { task, value } of plan.tasks.flatMap(({ when = [] }) => when)) choices[task]!.push(canonical(value));
    known.set(plan, new Map(plan.tasks.map((spec, at) => [spec.id, wiringOf(plan, spec, choices[at]!)])));
  }
  return known.get(plan)!;
}
