import { isDeepStrictEqual } from 'node:util';
import type { StandardSchemaV1 } from '@standard-schema/spec';
import { LIMITS } from '../plan/limits.js';
import type { Plan } from '../plan/plan.js';
import type { Dag } from '../spec/dag.js';
import { collectTasks, inputsOf } from '../spec/graph.js';
import { formatIssue } from '../spec/issues.js';
import { isParams } from '../spec/sources.js';
import type { Task } from '../spec/task.js';
import { suggest } from '../suggest.js';
import type { Report } from './fault.js';
import { asJson } from './literals.js';
import { isRecord } from './readers.js';

function schemasOf(tasks: Task[]): StandardSchemaV1[] {
  const schemas = tasks.flatMap((task) =>
    inputsOf(task).flatMap(([, source]) => (isParams(source) ? [source.schema] : [])),
  );
  return [...new Set(schemas)].filter((schema) => schema?.['~standard']);
}

/** What the schemas make of `params`, merged, and what they find wrong. */
async function validate(schemas: StandardSchemaV1[], params: unknown) {
  const faults = new Set<string>();
  let values: Record<string, unknown> = {};
  for (const schema of schemas) {
    try {
      const result = await schema['~standard'].validate(structuredClone(params));
      if (!result.issues && isRecord(result.value)) values = { ...values, ...result.value };
      for (const issue of result.issues ?? []) faults.add(formatIssue('params', issue));
    } catch (error) {
      faults.add(`params: the schema threw ${String(error)}`);
    }
  }
  return { values, faults: [...faults] };
}

/** What is wrong with a run's params, by every schema that the DAG's tasks give them. */
export async function checkParams(dag: Dag, params: unknown = {}): Promise<string[]> {
  const bytes = Buffer.byteLength(JSON.stringify(params));
  if (bytes > LIMITS.paramsBytes)
    return [`params: ${bytes} bytes is past the limit of ${LIMITS.paramsBytes}; pass the data's URI instead`];
  const schemas = schemasOf(collectTasks(dag));
  if (schemas.length === 0) {
    return JSON.stringify(params) === '{}' ? [] : [`params: no task of DAG "${dag.id}" reads params; leave them out`];
  }
  const { values, faults } = await validate(schemas, params);
  if (faults.length > 0 || !isRecord(params)) return faults;
  // Most schemas drop a name that they do not know, so a slip would quietly run on the default.
  const defaulted = Object.keys(values).filter((name) => !Object.hasOwn(params, name));
  const { values: defaults } = await validate(schemas, {});
  return Object.keys(params).flatMap((name) => {
    const near = Object.hasOwn(values, name) ? undefined : suggest(name, defaulted);
    const ignored =
      near !== undefined && Object.hasOwn(defaults, near) && isDeepStrictEqual(values[near], defaults[near]);
    return ignored ? [`params.${name}: no schema has this name; did you mean "${near}"?`] : [];
  });
}

/** `automatic` says that runs start with nobody there to give params. */
export async function readParams(tasks: Task[], automatic: boolean, report: Report): Promise<Plan['params']> {
  const schemas = schemasOf(tasks);
  if (schemas.length === 0) return undefined;
  const { values, faults } = await validate(schemas, {});
  if (faults.length === 0) return { defaults: asJson(values) };
  if (automatic) {
    report(
      `A scheduled run is given no params, and the schema refuses that (${faults.join('; ')}).`,
      'Give each param a default, or make it optional.',
    );
  }
  return {};
}
