import type { RunSummary } from '../../protocol/report.js';
import type { ClientContext } from '../../temporal/context.js';
import { mapCalls } from '../../temporal/map-calls.js';
import { Unanswered, unanswered } from '../../temporal/needing-worker.js';
import { reportRun, taskStates } from './run-detail.js';
import { listRuns } from './runs.js';
import type { GridColumn, RunFilter } from '../types.js';

type States = Pick<GridColumn, 'tasks' | 'allowedFailures'>;

/** How many ended passes a client remembers. */
const REMEMBERED = 200;

/** A pass that has ended never changes, so a grid that is polled reads each one once. */
const endedPasses = new WeakMap<ClientContext, Map<string, States>>();

/** An open run has no task states while no worker answers for it. */
export async function grid(ctx: ClientContext, filter: RunFilter): Promise<GridColumn[]> {
  return mapCalls(await listRuns(ctx, filter), async (run) => ({
    ...run,
    tasks: {},
    ...structuredClone(await statesOf(ctx, run)),
  }));
}

/** A report is larger than the states, so it is read only where a failure may have been allowed. */
async function readStates(ctx: ClientContext, runId: string): Promise<States | undefined> {
  const tasks = await taskStates(ctx, runId);
  if (!tasks || !Object.values(tasks).includes('failed')) return tasks && { tasks };
  const reports = Object.entries((await reportRun(ctx, runId, { detail: 'brief' }))?.tasks ?? {});
  const allowedFailures = reports.filter(([, { failureAllowed }]) => failureAllowed).map(([id]) => id);
  return allowedFailures.length > 0 ? { tasks, allowedFailures } : { tasks };
}

async function statesOf(ctx: ClientContext, { runId, startedAt, endedAt }: RunSummary) {
  if (startedAt === undefined) return undefined;
  const known = endedPasses.get(ctx) ?? new Map<string, States>();
  endedPasses.set(ctx, known);
  const pass = `${runId} ${startedAt} ${endedAt}`;
  const states = known.get(pass) ?? (await readStates(ctx, runId).catch(unanswered));
  if (states instanceof Unanswered) return undefined;
  if (states && endedAt !== undefined) {
    known.delete(pass);
    known.set(pass, states);
    if (known.size > REMEMBERED) known.delete(known.keys().next().value!);
  }
  return states;
}
