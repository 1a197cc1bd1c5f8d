// The names that tempodag gives to things in Temporal. They are stored there, so none may change.

export const WORKFLOW_TYPES = {
  run: 'tempodagRun',
  keeper: 'tempodagKeeper',
  tick: 'tempodagTick',
  pool: 'tempodagPool',
  asset: 'tempodagAsset',
  call: 'tempodagCall',
  history: 'tempodagHistory',
} as const;

export const DEFAULT_QUEUE = 'default';

/** Workflows run on the default queue too, which lets Temporal dispatch tasks eagerly, unless a build has its own. */
export const taskQueue = (project: string, queue: string = DEFAULT_QUEUE, build?: string): string =>
  `${project}/${queue}${build === undefined ? '' : `@${build}`}`;

/** Our own activities have their own queue, so that busy tasks cannot hold up scheduling. */
export const systemQueue = (project: string): string => `${project}/:system`;

/** Each release has its own names for our own activities, so that a worker of an earlier one cannot run them. */
export const systemActivity = (name: string, release: number): string => (release === 1 ? name : `${name}@${release}`);

const iso = (time: number): string => new Date(time).toISOString();

/** A wide run's id also names `until`, where its interval ends. `locate` gives the id of the run that covers a date. */
export const runId = (dagId: string, logicalDate: number, until?: number): string =>
  `${dagId}/${iso(logicalDate)}${until === undefined ? '' : `--${iso(until)}`}`;

/** The logical date in a run's id. `NaN` for the id of another workflow. */
export const dateInRunId = (id: string): number => Date.parse(/\/(\d{4}-[^/]*?Z)/.exec(id)?.[1] ?? '');

/** Each attempt of a `workflow` task has an id of its own. An item goes by position, since a key may be long. */
export function externalWorkflowId(
  ofRun: string,
  { task, index, rerun, attempt }: { task: string; index?: number; rerun: number; attempt: number },
): string {
  return `${ofRun}/${task}${index === undefined ? '' : `[${index}]`}/${rerun}.${attempt}`;
}

export const keeperId = (dagId: string): string => `${dagId}/keeper`;
export const tickId = (dagId: string): string => `${dagId}/tick`;
export const poolId = (project: string, name: string): string => `${project}/:pool/${name}`;
export const assetId = (project: string, name: string): string => `${project}/:asset/${name}`;
export const historyId = (project: string): string => `${project}/:history`;
