// OpenLineage's RunEvent, version 2-0-2. A DAG is a job, and each of its tasks a job named `<dag>.<task>`.
import { createHash } from 'node:crypto';
import type { Observation } from '../../protocol/observation.js';
import { datasetOf } from './dataset.js';

const PRODUCER = 'pkg:npm/tempodag';
const SPEC = 'https://openlineage.io/spec';

const facet = <Fields>(version: string, name: string, fields: Fields) => ({
  _producer: PRODUCER,
  _schemaURL: `${SPEC}/facets/${version}/${name}.json#/$defs/${name}`,
  ...fields,
});

const iso = (time: number) => new Date(time).toISOString();

/** The version 7 UUID that OpenLineage recommends, but from a hash, so that every worker arrives at the same one. */
function runIdOf(observation: Observation, namespace: string, task?: { taskId: string; beganAt?: number }): string {
  const { project, run, runStartedAt } = observation;
  const name = JSON.stringify([namespace, project, run.dagId, run.logicalDate, runStartedAt, task?.taskId]);
  const bytes = createHash('sha256').update(name).digest().subarray(0, 16);
  bytes.writeUIntBE(task?.beganAt ?? runStartedAt, 0, 6);
  bytes[6] = (bytes[6]! & 0x0f) | 0x70;
  bytes[8] = (bytes[8]! & 0x3f) | 0x80;
  return bytes.toString('hex').replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

function eventTypeOf(observation: Observation) {
  if (!('state' in observation)) return 'START';
  if (observation.state === 'success' || observation.state === 'skipped') return 'COMPLETE';
  return observation.state === 'cancelled' ? 'ABORT' : 'FAIL';
}

/** Undefined for what lineage has no word for: a task that never started. */
export function lineageEvent(observation: Observation, jobNamespace?: string) {
  const task = 'taskId' in observation ? observation : undefined;
  if (task && task.beganAt === undefined) return undefined;

  const { run, at, consumes, produces } = observation;
  const namespace = jobNamespace ?? observation.project;
  const taskId = task?.taskId;
  const dagRun = { run: { runId: runIdOf(observation, namespace) }, job: { namespace, name: run.dagId } };
  const given = 'error' in observation ? observation.error : undefined;
  const error = typeof given === 'string' ? { message: given, stack: undefined } : given;

  return {
    eventType: eventTypeOf(observation),
    eventTime: iso(at),
    producer: PRODUCER,
    schemaURL: `${SPEC}/2-0-2/OpenLineage.json#/$defs/RunEvent`,
    run: {
      runId: runIdOf(observation, namespace, task),
      facets: {
        nominalTime: facet('1-0-1', 'NominalTimeRunFacet', {
          nominalStartTime: iso(run.interval.start),
          nominalEndTime: iso(run.interval.end),
        }),
        ...(taskId !== undefined && { parent: facet('1-2-0', 'ParentRunFacet', { ...dagRun, root: dagRun }) }),
        ...(error && {
          errorMessage: facet('1-0-1', 'ErrorMessageRunFacet', {
            message: error.message,
            programmingLanguage: 'JAVASCRIPT',
            stackTrace: error.stack,
          }),
        }),
      },
    },
    job: {
      namespace,
      name: taskId === undefined ? run.dagId : `${run.dagId}.${taskId}`,
      facets: {
        jobType: facet('2-0-4', 'JobTypeJobFacet', {
          processingType: 'BATCH',
          integration: 'TEMPODAG',
          jobType: taskId === undefined ? 'DAG' : 'TASK',
        }),
      },
    },
    inputs: consumes.map((asset) => datasetOf(asset, namespace)),
    outputs: produces.map((asset) => datasetOf(asset, namespace)),
  };
}
