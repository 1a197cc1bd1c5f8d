// Reads what people have asked of a Schedule. Temporal keeps each request in the history of the workflow that runs it.
import { type Client, ScheduleNotFoundError } from '@temporalio/client';
import { optionalTsToMs } from '@temporalio/common';
import proto from '@temporalio/proto';
import { GRPC, unlessCode } from './failures.js';
import { describeScheduler, NOT_SHOWN, schedulerId } from './scheduler.js';
import type { Deployment } from '../protocol/deployment.js';
import { fromInput } from '../protocol/release.js';
import type { HistoryPosition, Patch, Patches, RequestReading } from '../core/keeper/index.js';

const { SchedulePatch } = proto.temporal.api.schedule.v1;
const { ScheduleOverlapPolicy } = proto.temporal.api.enums.v1;
type HistoryEvent = proto.temporal.api.history.v1.IHistoryEvent;

const SIGNALS_AT_ONCE = 100;
/** In batches of events. The first page is enough for what one live tick adds. */
const [FIRST_PAGE, LATER_PAGES] = [8, 256];

/** Undefined if there is no Schedule. `onPage` is called as a long history is read. */
export async function readRequests(
  temporal: Client,
  dagId: string,
  after: HistoryPosition,
  onPage: () => void,
): Promise<RequestReading | undefined> {
  // First, because it waits for the scheduler to take in its signals, which only then show in the history.
  const description = await temporal.schedule
    .getHandle(dagId)
    .describe()
    .catch((error: unknown) => {
      if (!(error instanceof ScheduleNotFoundError)) throw error;
    });
  if (!description) return undefined;
  const { recentActions, numActionsSkippedOverlap, runningActions, lastUpdatedAt } = description.info;
  const recent = recentActions.map(({ scheduledAt, takenAt }) => ({ time: +scheduledAt, startedAt: +takenAt }));
  const [deployment] = fromInput(description.action.args ?? []).args as [Partial<Deployment>?];
  return {
    deployedAt: deployment?.deployedAt,
    recent: recent.sort((a, b) => a.startedAt - b.startedAt),
    skipped: numActionsSkippedOverlap,
    open: runningActions.length > 0,
    changedAt: lastUpdatedAt?.getTime() ?? 0,
    history: await unlessCode(NOT_SHOWN, readPatches(temporal, dagId, after, onPage)),
  };
}

/** Undefined if no workflow runs this Schedule. */
async function readPatches(
  temporal: Client,
  dagId: string,
  after: HistoryPosition,
  onPage: () => void,
): Promise<Patches | undefined> {
  const workflowId = schedulerId(dagId);
  const { info } = (await describeScheduler(temporal, dagId)) ?? {};
  if (!info) return undefined;

  let newest: HistoryPosition | undefined;
  const signals: { position: HistoryPosition; patches: Patch[] }[] = [];
  for await (const { execution, event } of eventsBackwards(temporal, workflowId, info.execution?.runId, onPage)) {
    const position = { execution, event: Number(event.eventId), time: optionalTsToMs(event.eventTime) ?? 0 };
    const isOld = execution === after.execution ? position.event <= (after.event ?? 0) : position.time < after.time;
    // A signal keeps the time when it came, which can be before that of the events that it follows.
    if (isOld && !event.workflowExecutionSignaledEventAttributes) break;
    if (isOld) continue;
    newest ??= position;
    const patches = patchesIn(event, position.time);
    if (patches.length > 0) signals.push({ position, patches });
  }
  const taken = signals.reverse().slice(0, SIGNALS_AT_ONCE);
  const more = taken.length < signals.length;
  const position = (more ? taken.at(-1)?.position : newest) ?? after;
  return { patches: taken.flatMap(({ patches }) => patches), position, more };
}

/** Newest first, and on through each execution that continued as new, for as long as Temporal has kept them. */
async function* eventsBackwards(
  temporal: Client,
  workflowId: string,
  latest: string | null | undefined,
  onPage: () => void,
) {
  let maximumPageSize = FIRST_PAGE;
  for (let next = latest; next;) {
    const execution = next;
    next = undefined;
    let nextPageToken: Uint8Array | undefined;
    do {
      const reading = temporal.workflowService.getWorkflowExecutionHistoryReverse({
        namespace: temporal.options.namespace,
        execution: { workflowId, runId: execution },
        maximumPageSize,
        nextPageToken,
      });
      const page = await unlessCode([GRPC.notFound], reading);
      onPage();
      for (const event of page?.history?.events ?? []) {
        next = event.workflowExecutionStartedEventAttributes?.continuedExecutionRunId;
        yield { execution, event };
      }
      nextPageToken = page?.nextPageToken;
      maximumPageSize = LATER_PAGES;
    } while (nextPageToken?.length);
  }
}

function patchesIn({ workflowExecutionSignaledEventAttributes: signal }: HistoryEvent, at: number): Patch[] {
  const [payload] = signal?.input?.payloads ?? [];
  // The server encodes its own signals. One that somebody sent by hand is in another encoding.
  const encoding = Buffer.from(payload?.metadata?.encoding ?? []).toString();
  if (signal?.signalName !== 'patch' || encoding !== 'binary/protobuf' || !payload?.data) return [];
  const { triggerImmediately, backfillRequest } = SchedulePatch.decode(payload.data);
  const backfills = backfillRequest.map(({ startTime, endTime, overlapPolicy }): Patch => {
    const overlap = overlapPolicy
      ? ScheduleOverlapPolicy[overlapPolicy]?.replace('SCHEDULE_OVERLAP_POLICY_', '')
      : undefined;
    return { type: 'backfill', at, first: optionalTsToMs(startTime) ?? 0, last: optionalTsToMs(endTime) ?? 0, overlap };
  });
  return triggerImmediately ? [{ type: 'trigger', at }, ...backfills] : backfills;
}
