import { isDeepStrictEqual } from 'node:util';
import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { Json } from '../../base/json.js';
import { isTooDeep, TOO_DEEP } from '../../base/json.js';
import { LIMITS } from '../../base/limits.js';
import type { Plan } from '../../protocol/plan.js';
import type { Dag } from '../spec/dag.js';
import { collectTasks, inputsOf } from '../spec/graph.js';
import type { Task } from '../spec/handles.js';
import { formatIssue } from '../spec/issues.js';
import { isParams } from '../spec/sources.js';
import { findUnread, namesSought } from '../spec/unread-names.js';
import type { Report } from './fault.js';
import { asJson } from './literals.js';
import { describeObject, paramFields } from './param-fields.js';
import { isRecord } from './readers.js';

function schemasOf(tasks: Task[]): StandardSchemaV1[] {
  const schemas = tasks.flatMap((task) =>
    inputsOf(task).flatMap(([, source]) => (isParams(source) ? [source.schema] : [])),
  );
  return [...new Set(schemas)].filter((schema) => schema?.['~standard']);
}

/** What each schema makes of `params`, and what they find wrong. */
async function validate(schemas: StandardSchemaV1[], params: unknown) {
  const faults = new Set<string>();
  const values: unknown[] = [];
  for (const schema of schemas) {
    try {
      const result = await schema['~standard'].validate(structuredClone(params));
      if (!result.issues) values.push(result.value);
      for (const issue of result.issues ?? []) faults.add(formatIssue('params', issue));
    } catch (error) {
      faults.add(`params: the schema threw ${String(error)}`);
    }
  }
  return { values, faults: [...faults] };
}

/** What is wrong with a run's params, by every schema that the DAG's tasks give them. */
export async function checkParams(dag: Dag, params: unknown = {}): Promise<string[]> {
  if (isTooDeep(params)) return [`params: the value ${TOO_DEEP}`];
  const bytes = Buffer.byteLength(JSON.stringify(params));
  if (bytes > LIMITS.paramsBytes)
    return [`params: ${bytes} bytes is past the limit of ${LIMITS.paramsBytes}; pass the data's URI instead`];
  const schemas = schemasOf(collectTasks(dag));
  if (schemas.length === 0) {
    return JSON.stringify(params) === '{}' ? [] : [`params: no task of DAG "${dag.id}" reads params; leave them out`];
  }
  const { faults } = await validate(schemas, params);
  return faults.length > 0 ? faults : findUnread(schemas, params, 'params');
}

/** The same, if this task passes over a name. The params were checked when given, but the DAG may have changed since. */
export async function recheckParams(dag: Dag, task: Task, params: unknown): Promise<string[]> {
  return (await findUnread(schemasOf([task]), params, 'params')).length > 0 ? checkParams(dag, params) : [];
}

/** The defaults as they were written, before any transform. Not every schema can be given as JSON Schema. */
function declaredDefaults(schema: StandardSchemaV1): [string, unknown][] {
  const properties = (describeObject(schema)?.properties ?? {}) as Record<string, { default?: unknown }>;
  return Object.entries(properties).map(([name, of]) => [name, of.default]);
}

/** Params for a person to start from. Giving them is the same as giving none, from which the schemas made `values`. */
async function defaultsOf(schemas: StandardSchemaV1[], values: unknown[]): Promise<Json> {
  // A default such as a random id must be made anew for each run.
  if (!isDeepStrictEqual((await validate(schemas, {})).values, values)) return {};
  const names = await namesSought(schemas);
  const made = values.flatMap((value) => (isRecord(value) ? Object.entries(value) : []));
  let defaults: Record<string, Json> = {};
  for (const [name, value] of [...schemas.flatMap(declaredDefaults), ...made.filter(([name]) => names.has(name))]) {
    const json = asJson(value);
    if (json === undefined || Object.hasOwn(defaults, name)) continue;
    const wider = { ...defaults, [name]: json };
    if (isDeepStrictEqual((await validate(schemas, wider)).values, values)) defaults = wider;
  }
  return defaults;
}

/** `automatic` says that runs start with nobody there to give params. */
export async function readParams(tasks: Task[], automatic: boolean, report: Report): Promise<Plan['params']> {
  const schemas = schemasOf(tasks);
  if (schemas.length === 0) return undefined;
  const { values, faults } = await validate(schemas, {});
  const fields = paramFields(schemas);
  if (faults.length === 0) return { defaults: await defaultsOf(schemas, values), fields };
  if (automatic) {
    report(
      `A scheduled run is given no params, and the schema refuses that (${faults.join('; ')}).`,
      'Give each param a default, or make it optional.',
    );
  }
  return { fields };
}
