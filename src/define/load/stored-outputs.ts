import { collectTasks } from '../spec/graph.js';
import type { Dag } from '../spec/dag.js';
import { type StoredOutput, storedFault } from '../spec/output-fit.js';

/** An output that an open run has, to be held against the schema in the files. */
export interface OutputToCheck extends StoredOutput {
  dagId: string;
  taskId: string;
}

/** For each output, whether its consumers would refuse it. */
export async function findReshaped(dags: Dag[], outputs: OutputToCheck[]): Promise<boolean[]> {
  const schemas = new Map(
    dags.flatMap((dag) => collectTasks(dag).map(({ id, options }) => [`${dag.id}/${id}`, options.output] as const)),
  );
  const reshaped = [];
  for (const output of outputs) {
    const schema = schemas.get(`${output.dagId}/${output.taskId}`);
    // A missing output of an item has come through JSON as null.
    const values = output.values.filter((value) => value !== null);
    reshaped.push(schema !== undefined && (await storedFault(schema, { ...output, values })) !== undefined);
  }
  return reshaped;
}
