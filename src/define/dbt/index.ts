// The module `tempodag/dbt`.
import { createHash } from 'node:crypto';
import { dirname, resolve } from 'node:path';
import { suggest } from '../../base/suggest.js';
import type { DbtCall, DbtSettings } from '../spec/dbt-call.js';
import type { Dependency, Task } from '../spec/handles.js';
import type { PolicyOptions } from '../spec/options.js';
import { projectRoot } from '../spec/project-root.js';
import type { Callback } from '../spec/resources.js';
import { POLICY_OPTIONS } from '../compile/policies.js';
import { graphOf } from './graph.js';
import { type DbtNode, isTest, nameOf, refuse, withSlashes } from './manifest.js';
import { readProject } from './project.js';
import { select } from './select.js';
import { type Step, stepsOf } from './steps.js';

export interface DbtOptions extends DbtSettings, PolicyOptions {
  /** Each task's id is this, a dot, and its node's name. */
  id: string;
  /** In dbt's own syntax, such as `tag:daily` or `+orders`. Default: every node. */
  select?: string | readonly string[];
  exclude?: string | readonly string[];
  /** What the first nodes wait for. */
  after?: readonly Exclude<Dependency, { $tempodag: 'each' }>[];
  owner?: string;
  onFailure?: Callback;
  onRetry?: Callback;
}

const OPTIONS = [
  ...['id', 'project', 'select', 'exclude', 'profiles', 'target', 'vars', 'env', 'executable'],
  ...['after', 'owner', 'onFailure', 'onRetry', ...POLICY_OPTIONS],
];
const LONGEST_NAME = 120;

function checkOptions(options: DbtOptions): void {
  for (const name of Object.keys(options).filter((one) => !OPTIONS.includes(one))) {
    const near = suggest(name, OPTIONS);
    throw refuse(
      `\`${name}\` is not an option of dbt(). ${near ? `Did you mean "${near}"?` : `Use one of ${OPTIONS.join(', ')}.`}`,
    );
  }
  for (const name of ['id', 'project'] as const) {
    if (typeof options[name] !== 'string')
      throw refuse(`dbt() needs \`${name}\`, as in dbt({ id: 'dbt', project: 'warehouse' }).`);
  }
}

/** A test's name can be long and hold any letter, and two packages can each have a node of one name. */
function namesOf(steps: Step[], ownPackage: string): Map<Step, string> {
  const names = new Map<Step, string>();
  const taken = new Set<string>();
  const rank = ({ node }: Step) => 2 * Number(isTest(node)) + Number(node.package_name !== ownPackage);
  for (const step of steps.toSorted((a, b) => rank(a) - rank(b))) {
    const plain = nameOf(step.node);
    const safe = plain.replace(/[^\w.-]/g, '_').slice(0, LONGEST_NAME);
    const hash = () => createHash('sha256').update(step.node.unique_id).digest('hex').slice(0, 8);
    const name = safe === plain && !taken.has(safe) ? safe : `${safe}_${hash()}`;
    taken.add(name);
    names.set(step, name);
  }
  return names;
}

/** dbt matches a dotted name by its start, and in any package, so the name alone could select more. */
function selectorOf({ fqn, resource_type, package_name, original_file_path }: DbtNode): string {
  const file = withSlashes(original_file_path).split('/').at(-1)!;
  const literal = (text: string) => text.replace(/[\s,+@:*[\]]/g, '?');
  return `fqn:${literal(fqn.join('.'))},resource_type:${resource_type},package:${package_name},file:${literal(file)}`;
}

/**
 * One task for each model, seed and snapshot in the project's manifest, by its name, with dbt's own edges. A node's tests
 * run with it. A test of several nodes runs with the last of them, or else as a task of its own, after them all.
 */
export function dbt(options: DbtOptions): Record<string, Task<undefined>> {
  checkOptions({ ...options });
  const { id, project, select: chosen, exclude, profiles, target, vars, executable, after = [], ...shared } = options;
  const root = projectRoot();
  const folder = resolve(root, project);
  const profilesPath = profiles === undefined ? undefined : resolve(root, profiles);
  const flags = [
    ...(profilesPath ? ['--profiles-dir', /\.ya?ml$/.test(profilesPath) ? dirname(profilesPath) : profilesPath] : []),
    ...(target ? ['--target', target] : []),
  ];
  const { manifest, globs } = readProject(folder, flags);
  const graph = graphOf(manifest);
  const selected = chosen === undefined ? new Set(graph) : select(graph, chosen);
  for (const one of exclude === undefined ? [] : select(graph, exclude)) selected.delete(one);
  const steps = stepsOf(graph, selected);
  if (steps.length === 0)
    throw refuse(`dbt() "${id}" selects no model, seed or snapshot. Try it with \`dbt ls --select\`.`);

  const names = namesOf(steps, manifest.metadata.project_name);
  const files = globs.map((glob) => ({ folder, glob }));
  const tasks = new Map<Step, Task<undefined>>();
  const parents = new Map<Step, Task[]>();
  for (const step of steps) {
    const { node, tests } = step;
    const call: DbtCall = {
      ...{ folder, flags, vars, executable, files },
      nodes: [node, ...tests].map((one) => ({
        id: one.unique_id,
        name: nameOf(one),
        selector: selectorOf(one),
        isTest: isTest(one),
      })),
      hasEventTime: node.config?.incremental_strategy === 'microbatch',
    };
    const own = parents.set(step, []).get(step)!;
    const taskId = `${id}.${names.get(step)!}`;
    const taskOptions = { ...shared, id: taskId, after: step.after.size > 0 ? own : after, dbt: call };
    tasks.set(step, { $tempodag: 'task', kind: 'dbt', id: taskId, options: taskOptions });
  }
  // A test's step can come later in the list than the steps that it guards.
  for (const step of steps) parents.get(step)!.push(...[...step.after].map((parent) => tasks.get(parent)!));
  return Object.fromEntries(steps.map((step) => [names.get(step)!, tasks.get(step)!]));
}
