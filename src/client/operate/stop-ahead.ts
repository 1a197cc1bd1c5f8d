// A keeper passes a cancel or mark on to its runs, but too late if no worker is running, or if a run is still being
// started. The client then goes to the runs itself, and takes back the work that is waiting.
import { setTimeout as sleep } from 'node:timers/promises';
import { ActivityNotFoundError, type Client, type WorkflowExecutionDescription } from '@temporalio/client';
import type { Request } from '../../protocol/requests.js';
import { isExternalActivity } from '../../protocol/external.js';
import type { MarkOrder } from '../../protocol/mark.js';
import { keeperId, systemActivity } from '../../protocol/names.js';
import { FORMAT } from '../../protocol/release.js';
import { type OrdersMessage, RUN_SIGNALS } from '../../protocol/run.js';
import type { AttemptResult } from '../../protocol/work.js';
import { describeIfAny } from '../../temporal/describe.js';
import { ifFound } from '../../temporal/service.js';
import { mapCalls } from '../../temporal/map-calls.js';
import { isOpen, memoOf } from '../../temporal/run-source.js';
import { splitName } from '../../core/run/index.js';
import { type ActiveRun, idOfSpan, type Ledger, type StartResult, stoppedBy } from '../../core/keeper/index.js';
import { readKeeper } from '../../temporal/keeper.js';

/** An activity is named for its task, or else is one of these, which must still be called. */
const CALLBACKS = new Set(['onFailure', 'onSuccess', 'onRetry']);

const START_WAIT = { looks: 20, pauseMs: 250 };

type Activity = NonNullable<WorkflowExecutionDescription['raw']['pendingActivities']>[number];

const nameOf = ({ activityType }: Activity): string => activityType?.name ?? '';

/** Ends the chosen activities with `result`, in place of a worker. */
async function takeBack(
  temporal: Client,
  { workflowId, runId: execution, raw }: WorkflowExecutionDescription,
  isChosen: (activity: Activity) => boolean,
  result: unknown,
): Promise<void> {
  await mapCalls((raw.pendingActivities ?? []).filter(isChosen), ({ activityId }) =>
    temporal.activity
      .complete({ workflowId, runId: execution, activityId: activityId! }, result)
      .catch((error: unknown) => {
        if (!(error instanceof ActivityNotFoundError)) throw error;
      }),
  );
}

/** With no `mark`, cancels the run. False if its pass has not begun. */
async function tellRun(
  temporal: Client,
  ledger: Ledger,
  { slot: dateEntry, pass }: ActiveRun,
  mark?: MarkOrder,
): Promise<boolean> {
  const id = idOfSpan(ledger, dateEntry);
  const execution = await describeIfAny(temporal, id);
  if (!execution || memoOf(execution).pass !== pass) return false;
  if (!isOpen(execution)) return true;
  const handle = temporal.workflow.getHandle(id, execution.runId);
  if (mark) await ifFound(handle.signal(RUN_SIGNALS.orders, { orders: [], ahead: mark } satisfies OrdersMessage));
  else await ifFound(handle.cancel().then(() => undefined));

  const marked = new Set(mark?.tasks.map((name) => splitName(name).id));
  // Another application's activity may have the name of any task.
  const isOfMarked = (activity: Activity) => marked.has(nameOf(activity)) && !isExternalActivity(activity.activityId!);
  const isUnwanted = (activity: Activity) =>
    !activity.lastStartedTime && (mark ? isOfMarked(activity) : !CALLBACKS.has(nameOf(activity)));
  // With no outcomes, the run judges that work again, free of charge.
  await takeBack(temporal, execution, isUnwanted, { outcomes: [] } satisfies AttemptResult);
  return true;
}

const isStart = (activity: Activity): boolean => nameOf(activity) === systemActivity('startPasses', FORMAT);

/** With no results, the keeper starts its passes anew, knowing of the request. */
const NOT_STARTED: StartResult[] = [];

/**
 * For a request that no worker answers. One that starts later would take up due work while the keeper was still telling
 * the runs. `ledger` is the client's copy, which has taken in the request.
 */
export async function stopAhead(temporal: Client, ledger: Ledger, request: Request): Promise<void> {
  const { runs, mark } = stoppedBy(ledger, request);
  const begun = await mapCalls(runs, (active) => tellRun(temporal, ledger, active, mark));
  const keeper = begun.includes(false) && (await describeIfAny(temporal, keeperId(ledger.dag.id)));
  if (keeper) await takeBack(temporal, keeper, isStart, NOT_STARTED);
}

/**
 * For a request that the keeper has taken. It tells a run to stop only once it has heard of that run's start, which in
 * a backlog is long after its tasks have begun. So this takes the start back, or waits for it and tells the run.
 */
export async function stopStarting(temporal: Client, copy: Ledger, request: Request): Promise<void> {
  if (!stoppedBy(copy, request).runs.some(({ phase }) => phase === 'due')) return;
  const ledger = (await readKeeper(temporal, copy.dag.id))?.state;
  if (!ledger) return;
  // The keeper's own ledger says which, since a run may have been asked for again meanwhile.
  const stopped = ledger.active.filter(({ stop, phase }) => stop && phase === 'due');
  for (let looks = 0; looks < START_WAIT.looks; looks++) {
    const keeper = await describeIfAny(temporal, keeperId(ledger.dag.id));
    if (keeper) await takeBack(temporal, keeper, (one) => isStart(one) && !one.lastStartedTime, NOT_STARTED);
    const begun = await mapCalls(stopped, (active) => tellRun(temporal, ledger, active));
    const isUnderWay = keeper?.raw.pendingActivities?.some((one) => isStart(one) && one.lastStartedTime);
    if (!isUnderWay || !begun.includes(false)) return;
    await sleep(START_WAIT.pauseMs);
  }
}
