import { ApplicationFailure, type Client } from '@temporalio/client';
import { systemActivity } from '../../src/protocol/names.js';
import { FORMAT } from '../../src/protocol/release.js';
import { codecOf } from '../../src/temporal/codec.js';
import { externalActivities } from './external.js';
import { historyActivities } from './history.js';
import { inspectionActivities } from './inspection.js';
import { ledgerActivities } from './ledgers.js';
import { messageActivities } from './messages.js';
import { passActivities } from './passes.js';
import { poolActivities } from './pools.js';
import { recordActivities } from './records.js';
import { scheduleRequestActivities } from './schedule-requests.js';

/** The activities through which our workflows call Temporal and the store. They run no user code. */
function systemActivities(temporal: Client, native: Client) {
  return {
    ...externalActivities(temporal),
    ...historyActivities(codecOf(temporal).store),
    ...inspectionActivities(temporal),
    ...ledgerActivities(temporal),
    ...messageActivities(temporal),
    ...passActivities(temporal, native),
    ...poolActivities(temporal),
    ...recordActivities(temporal),
    ...scheduleRequestActivities(temporal),
  };
}

export type SystemActivities = ReturnType<typeof systemActivities>;

/** Frozen runs, ticks and calls wait for these, so they go on taking what every earlier release gives them. */
const AWAITED_BY_FROZEN_CODE: (keyof SystemActivities)[] = [
  'announceAsset',
  'cancelExecution',
  'sendClaims',
  'sendProgress',
  'sendRequest',
];

/** Temporal offers it again, until a worker of that release takes it or its workflow has been handed over. */
function leaveToAnotherRelease(): Promise<never> {
  const message = 'This activity belongs to another release of tempodag.';
  return Promise.reject(ApplicationFailure.create({ message, category: 'BENIGN' }));
}

/** What a worker registers on the system queue. */
export function servedActivities(temporal: Client, native: Client): Record<string, unknown> {
  const activities = systemActivities(temporal, native);
  const served: Record<string, unknown> = { default: leaveToAnotherRelease };
  for (const [name, activity] of Object.entries(activities)) served[systemActivity(name, FORMAT)] = activity;
  for (let release = 1; release < FORMAT; release++) {
    for (const name of AWAITED_BY_FROZEN_CODE) served[systemActivity(name, release)] = activities[name];
  }
  return served;
}

const LOCAL = ['checkSchedule', 'copyLedger', 'inspectRuns', 'keepRecord'] as const;

export type LocalActivities = Pick<SystemActivities, (typeof LOCAL)[number]>;

/** What a worker registers beside its workflows, for them to call as local activities. */
export function localActivities(temporal: Client): Record<string, unknown> {
  const activities = systemActivities(temporal, temporal);
  return Object.fromEntries(LOCAL.map((name) => [systemActivity(name, FORMAT), activities[name]]));
}
