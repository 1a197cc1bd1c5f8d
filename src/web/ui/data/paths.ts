// A page and the API's route for the same thing have the same path, but for `/api`.

const encode = (part: string): string => encodeURIComponent(part).replaceAll('%3A', ':');

export const dagPath = (dagId: string): string => `/dags/${encode(dagId)}`;

export interface RunRef {
  dagId: string;
  logicalDate: string;
}

export const runPath = (run: RunRef): string => `${dagPath(run.dagId)}/runs/${encode(run.logicalDate)}`;
export const taskPath = (run: RunRef, task: string): string => `${runPath(run)}/tasks/${encode(task)}`;

export function runOfId(runId: string): RunRef {
  const [dagId = '', dates = ''] = runId.split('/');
  // A wide run's id goes on with its end.
  return { dagId, logicalDate: dates.split('--')[0]! };
}

export type Query = Record<string, string | number | boolean | undefined>;

/** Leaves out what is empty. */
export function withQuery(path: string, query: Query): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== '');
  return given.length === 0 ? path : `${path}?${new URLSearchParams(given.map(([key, value]) => [key, `${value}`]))}`;
}

/** `match[acme]` is the item `acme` of the task `match`. */
export const taskIdOf = (task: string): string => task.split('[')[0]!;

export const poolPath = (pool: string | undefined): string => withQuery('/pools', { pool });
