import { defineSearchAttributeKey } from '@temporalio/common';
import { ApplicationFailure, workflowInfo } from '@temporalio/workflow';
import type { Handover } from '../handover.js';
import { tellKeeper } from '../system.js';
import type { Deployment } from '../../src/protocol/deployment.js';
import { classifyFiring, type Firing, migrateDeployment, unfinishedWarning } from '../../src/core/keeper/index.js';

const SCHEDULED_TIME = defineSearchAttributeKey('TemporalScheduledStartTime', 'DATETIME');

/** One firing of a DAG's Temporal Schedule, which it passes on to the keeper. */
export async function tempodagTick(_: Handover, deployment: Deployment): Promise<Firing> {
  const { project, plan } = migrateDeployment(deployment);
  const { typedSearchAttributes, startTime } = workflowInfo();
  const time = typedSearchAttributes.get(SCHEDULED_TIME) ?? startTime;
  const cause = classifyFiring(plan.schedule, time.getTime(), startTime.getTime());
  if (cause === 'future') {
    await tellKeeper(project, plan.id, { type: 'warn', message: unfinishedWarning(plan.id) });
    throw ApplicationFailure.nonRetryable(`The interval that ends at ${time.toISOString()} has not finished.`);
  }
  if (cause !== 'extra') await tellKeeper(project, plan.id, { type: 'tick', cause, time: time.getTime() });
  return cause;
}
