// A DAG's Temporal Schedule. Its action's argument is the deploy, which makes it the record of what is deployed.
import { randomUUID } from 'node:crypto';
import { type Client, ScheduleAlreadyRunning, type ScheduleSpec } from '@temporalio/client';
import {
  compileScheduleOptions,
  encodeScheduleAction,
  encodeSchedulePolicies,
  encodeScheduleSpec,
  encodeScheduleState,
} from '@temporalio/client/lib/schedule-helpers';
import { decode } from './decode.js';
import { GRPC, unlessCode } from './failures.js';
import { taskQueue, tickId, WORKFLOW_TYPES } from '../protocol/names.js';
import { FORMAT, fromInput, toInput } from '../protocol/release.js';
import { firingsOf } from '../timetable/firings.js';
import type { Deployment } from '../protocol/deployment.js';
import { CATCHUP_WINDOW_MS, migrateDeployment } from '../core/keeper/index.js';

export interface DagSchedule {
  /** Absent if the Schedule is not one of ours. */
  deployment?: Deployment;
  /** An earlier release wrote it, so its ticks run frozen code. */
  outdated: boolean;
  paused: boolean;
  dropped: number;
  missed: number;
  note?: string;
  /** Changes with each write, pause and resume. */
  conflictToken: Uint8Array;
}

/** The SDK's own call decodes every payload, and another application's may be encrypted. */
export async function readSchedule(temporal: Client, dagId: string): Promise<DagSchedule | undefined> {
  const request = { namespace: temporal.options.namespace, scheduleId: dagId };
  const described = await unlessCode([GRPC.notFound], temporal.workflowService.describeSchedule(request));
  if (!described) return undefined;
  const { schedule, info, conflictToken } = described;
  const start = schedule?.action?.startWorkflow;
  const isOurs = start?.workflowType?.name === WORKFLOW_TYPES.tick;
  const input = isOurs ? fromInput(await decode(temporal, start.input?.payloads)) : undefined;
  return {
    deployment: input && migrateDeployment(input.args[0] as Deployment),
    outdated: input !== undefined && input.release < FORMAT,
    paused: schedule?.state?.paused === true,
    note: schedule?.state?.notes ?? undefined,
    dropped: Number(info?.overlapSkipped ?? 0),
    missed: Number(info?.missedCatchupWindow ?? 0),
    conflictToken,
  };
}

/** A listing has no arguments, so this note is all that it shows of a retirement. */
const RETIRED_NOTE = 'Retired by tempodag deploy --prune';

export type ScheduleListing = Map<string, { paused: boolean; retired: boolean }>;

/** Each of our Schedules, by DAG. Temporal's list can lag a change by a moment. */
export async function listSchedules(temporal: Client, query?: string): Promise<ScheduleListing> {
  const listed: ScheduleListing = new Map();
  const { namespace } = temporal.options;
  let nextPageToken: Uint8Array | undefined;
  do {
    const page = await temporal.workflowService.listSchedules({ namespace, query, nextPageToken });
    for (const { scheduleId, info } of page.schedules) {
      if (!scheduleId || info?.workflowType?.name !== WORKFLOW_TYPES.tick) continue;
      listed.set(scheduleId, { paused: info.paused === true, retired: info.notes === RETIRED_NOTE });
    }
    nextPageToken = page.nextPageToken;
  } while (nextPageToken?.length);
  return listed;
}

/** Temporal deletes a Schedule a week after its last firing, so every one of ours has a firing left. */
const ALMOST_NEVER: ScheduleSpec = {
  calendars: [{ year: 2100, month: 'DECEMBER', dayOfMonth: 31, comment: 'Keeps the Schedule from expiring' }],
};

function optionsOf(deployment: Deployment) {
  const { plan, project } = deployment;
  return {
    spec: plan.schedule ? { ...firingsOf(plan.schedule), startAt: new Date(plan.start ?? 0) } : ALMOST_NEVER,
    action: {
      type: 'startWorkflow' as const,
      workflowType: WORKFLOW_TYPES.tick,
      workflowId: tickId(plan.id),
      taskQueue: taskQueue(project),
      args: toInput(deployment),
      // A tick starts nothing that its keeper would not, so in a backlog it goes last. Temporal's default is 3.
      priority: { priorityKey: 5 },
    },
    // Ticks only ask; the keeper holds runs to `maxActiveRuns`.
    policies: { overlap: 'ALLOW_ALL' as const, catchupWindow: CATCHUP_WINDOW_MS },
  };
}

/** False if there is a Schedule with this id. */
export async function createSchedule(temporal: Client, deployment: Deployment, paused = false): Promise<boolean> {
  try {
    const state = paused ? { paused, note: 'Paused with tempodag deploy --paused' } : undefined;
    await temporal.schedule.create({ scheduleId: deployment.plan.id, ...optionsOf(deployment), state });
    return true;
  } catch (error) {
    if (error instanceof ScheduleAlreadyRunning) return false;
    throw error;
  }
}

/**
 * Writes over `seen`. If the Schedule has changed since, Temporal does nothing, and may not say so. The SDK's own call
 * sends no conflict token. Retiring a DAG pauses it, and the next deploy resumes it.
 */
export async function updateSchedule(temporal: Client, deployment: Deployment, seen: DagSchedule): Promise<void> {
  const { namespace, identity, loadedDataConverter } = temporal.options;
  const scheduleId = deployment.plan.id;
  const change = deployment.retired
    ? { paused: true, note: RETIRED_NOTE }
    : seen.deployment?.retired && { paused: false, note: 'Deployed again with tempodag' };
  const { spec, action, policies } = compileScheduleOptions({ scheduleId, ...optionsOf(deployment) });
  const schedule = {
    spec: encodeScheduleSpec(spec),
    action: await encodeScheduleAction(loadedDataConverter, namespace, action, {}),
    policies: encodeSchedulePolicies(policies),
    state: encodeScheduleState({ paused: seen.paused, note: seen.note, ...change }),
  };
  const { conflictToken } = seen;
  const request = { namespace, identity, scheduleId, schedule, conflictToken, requestId: randomUUID() };
  await unlessCode([GRPC.notFound, GRPC.failedPrecondition], temporal.workflowService.updateSchedule(request));
}
