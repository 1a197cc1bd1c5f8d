import { within } from '../../base/within.js';
import type { RunSummary } from '../../protocol/report.js';
import type { ClientContext } from '../../temporal/context.js';
import { mapCalls } from '../../temporal/map-calls.js';
import { Unanswered, unanswered } from '../../temporal/needing-worker.js';
import { reportRun, taskStates } from './run-detail.js';
import { listRuns } from './runs.js';
import type { GridColumn, GridFilter } from '../types/index.js';

type States = Pick<GridColumn, 'tasks' | 'allowedFailures' | 'unanswered'>;

interface Pass {
  /** From the latest read that has ended. */
  states?: States;
  reading?: Promise<void>;
}

/** How many passes a client remembers. */
const REMEMBERED = 400;

const passes = new WeakMap<ClientContext, Map<string, Pass>>();

/** A report is larger than the states, so it is read only where a failure may have been allowed. */
async function readStates(ctx: ClientContext, runId: string): Promise<States | undefined> {
  const tasks = await taskStates(ctx, runId);
  if (!tasks || !Object.values(tasks).includes('failed')) return tasks && { tasks };
  const reports = Object.entries((await reportRun(ctx, runId, { detail: 'brief' }))?.tasks ?? {});
  const allowedFailures = reports.filter(([, { failureAllowed }]) => failureAllowed).map(([id]) => id);
  return allowedFailures.length > 0 ? { tasks, allowedFailures } : { tasks };
}

function passOf(ctx: ClientContext, { runId, startedAt, endedAt }: RunSummary): Pass {
  const known = passes.get(ctx) ?? new Map<string, Pass>();
  passes.set(ctx, known);
  const key = `${runId} ${startedAt} ${endedAt}`;
  const pass = known.get(key) ?? {};
  known.delete(key);
  known.set(key, pass);
  if (known.size > REMEMBERED) known.delete(known.keys().next().value!);
  return pass;
}

/** A pass that has ended never changes, so it is read once. A read that outlasts `waitMs` serves the next call. */
async function statesOf(ctx: ClientContext, run: RunSummary, waitMs?: number): Promise<States | undefined> {
  if (run.startedAt === undefined) return undefined;
  const pass = passOf(ctx, run);
  if (run.endedAt !== undefined && pass.states && !pass.states.unanswered) return pass.states;
  const reading = (pass.reading ??= readStates(ctx, run.runId)
    .catch(unanswered)
    .then((read) => void (pass.states = read instanceof Unanswered ? { tasks: {}, unanswered: true } : read))
    .finally(() => delete pass.reading));
  const settled = Promise.allSettled([reading]);
  if (waitMs !== undefined && !(await within(waitMs, settled))) return { tasks: {}, ...pass.states, unanswered: true };
  await reading;
  return pass.states;
}

/** A run that was terminated left no record, and is listed as cancelled. */
const mayNeedWorker = ({ state, endedAt }: RunSummary) => endedAt === undefined || state === 'cancelled';

export async function grid(ctx: ClientContext, { waitMs, ...filter }: GridFilter & { dagId: string }) {
  const runs = await listRuns(ctx, filter);
  const column = async (run: RunSummary, ms?: number): Promise<GridColumn> => ({
    ...run,
    tasks: {},
    ...structuredClone(await statesOf(ctx, run, ms)),
  });
  // These start together, so that a silent worker is waited for once.
  const isHurried = (run: RunSummary) => waitMs !== undefined && mayNeedWorker(run);
  const columns = await Promise.all([
    Promise.all(runs.filter(isHurried).map((run) => column(run, waitMs))),
    mapCalls(
      runs.filter((run) => !isHurried(run)),
      (run) => column(run),
    ),
  ]);
  const byId = new Map(columns.flat().map((one) => [one.runId, one]));
  return runs.map(({ runId }) => byId.get(runId)!);
}
