// A DAG's Temporal Schedule. Its action's argument is the deploy, which makes it the record of what is deployed.
import { type Client, ScheduleNotFoundError, type ScheduleSpec } from '@temporalio/client';
import { taskQueue, tickId, WORKFLOW_TYPES } from '../protocol/names.js';
import { FORMAT, fromInput, toInput } from '../protocol/release.js';
import { firingsOf } from '../timetable/firings.js';
import type { Deployment } from '../protocol/deployment.js';
import { migrateDeployment, CATCHUP_WINDOW_MS } from '../core/keeper/index.js';

export interface DagSchedule {
  /** Absent if the Schedule is not one of ours. */
  deployment?: Deployment;
  /** An earlier release wrote it, so its ticks run frozen code. */
  outdated: boolean;
  paused: boolean;
  dropped: number;
  missed: number;
}

export async function readSchedule(temporal: Client, dagId: string): Promise<DagSchedule | undefined> {
  try {
    const { action, state, info } = await temporal.schedule.getHandle(dagId).describe();
    const { release, args } = fromInput(action.args ?? []);
    const deployment =
      action.workflowType === WORKFLOW_TYPES.tick ? migrateDeployment(args[0] as Deployment) : undefined;
    const { numActionsSkippedOverlap: dropped, numActionsMissedCatchupWindow: missed } = info;
    return { deployment, outdated: release < FORMAT, paused: state.paused, dropped, missed };
  } catch (error) {
    if (error instanceof ScheduleNotFoundError) return undefined;
    throw error;
  }
}

/** A listing has no arguments, so this note is all that it shows of a retirement. */
const RETIRED_NOTE = 'Retired by tempodag deploy --prune';

export type ScheduleListing = Map<string, { paused: boolean; retired: boolean }>;

/** Each of our Schedules, by DAG. Temporal's list can lag a change by a moment. */
export async function listSchedules(temporal: Client): Promise<ScheduleListing> {
  const listed: ScheduleListing = new Map();
  for await (const { scheduleId, action, state } of temporal.schedule.list()) {
    if (action?.workflowType !== WORKFLOW_TYPES.tick) continue;
    listed.set(scheduleId, { paused: state.paused, retired: state.note === RETIRED_NOTE });
  }
  return listed;
}

/** Temporal deletes a Schedule a week after its last firing, so every one of ours has a firing left. */
const ALMOST_NEVER: ScheduleSpec = {
  calendars: [{ year: 2100, month: 'DECEMBER', dayOfMonth: 31, comment: 'Keeps the Schedule from expiring' }],
};

/** `old` is what the Schedule holds, if it exists. Retiring a DAG pauses it, and the next deploy resumes it. */
export async function writeSchedule(temporal: Client, deployment: Deployment, old?: Deployment): Promise<void> {
  const { plan, project } = deployment;
  const options = {
    spec: plan.schedule ? { ...firingsOf(plan.schedule), startAt: new Date(plan.start ?? 0) } : ALMOST_NEVER,
    action: {
      type: 'startWorkflow' as const,
      workflowType: WORKFLOW_TYPES.tick,
      workflowId: tickId(plan.id),
      taskQueue: taskQueue(project),
      args: toInput(deployment),
    },
    // Ticks only ask; the keeper holds runs to `maxActiveRuns`.
    policies: { overlap: 'ALLOW_ALL' as const, catchupWindow: CATCHUP_WINDOW_MS },
  };
  const change = deployment.retired
    ? { paused: true, note: RETIRED_NOTE }
    : old?.retired && { paused: false, note: 'Deployed again with tempodag' };
  if (old)
    await temporal.schedule.getHandle(plan.id).update(({ state }) => ({ ...options, state: { ...state, ...change } }));
  else await temporal.schedule.create({ scheduleId: plan.id, ...options });
}
