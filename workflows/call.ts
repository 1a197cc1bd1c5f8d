import { rootCause, scheduleActivity } from '@temporalio/workflow';
import { toInput } from '../src/protocol/release.js';
import {
  type CallbackRequest,
  HEARTBEAT_TIMEOUT_MS,
  type OutputRequest,
  type ParamsRequest,
} from '../src/protocol/work.js';
import type { Handover } from './handover.js';
import { tellKeeper } from './system.js';

export interface CallStart {
  project: string;
  request: CallbackRequest | ParamsRequest | OutputRequest;
}

/** Calls user code that belongs to no open run: `onDeadline`, or the check of a trigger's params or a mark's output. */
export async function tempodagCall(_: Handover, { project, request }: CallStart): Promise<unknown> {
  const label = request.type === 'callback' ? request.callback.name : request.type;
  try {
    return await scheduleActivity(label, toInput(request), {
      startToCloseTimeout: '1m',
      heartbeatTimeout: HEARTBEAT_TIMEOUT_MS,
      retry: { initialInterval: '1s', maximumAttempts: request.type === 'callback' ? 6 : 3 },
    });
  } catch (error) {
    if (request.type === 'callback') {
      const message = `${label} of ${request.alert.runId} failed: ${rootCause(error)}`;
      await tellKeeper(project, request.alert.dagId, { type: 'warn', message });
    }
    throw error;
  }
}
