// The Schedule alone says what is deployed. A keeper follows it, whatever becomes of the client that deploys.
import type { Deployment } from '../../protocol/deployment.js';
import { pollDelay, type Turn } from './commands.js';
import { deploy } from './deploy.js';
import { checkAt, doubtSchedule } from './pause.js';
import type { Ledger } from './state.js';

/** A client writes the Schedule right after it says that it will. */
const EXPECTED_FOR_MS = 600_000;
const SLOWEST_CHECK_MS = 300_000;

/** Enough to tell one deployment of a DAG from another. */
export interface DeploymentMark {
  deployedAt: number;
  version: string;
}

/** Undefined while no Schedule has confirmed the keeper. */
export const deploymentMark = ({ deployedAt, dag, provisional }: Ledger): DeploymentMark | undefined =>
  provisional ? undefined : { deployedAt, version: dag.version };

export const isMarked = ({ deployedAt, plan }: Deployment, mark: DeploymentMark | undefined): boolean =>
  deployedAt === mark?.deployedAt && plan.version === mark.version;

/** Each deployment in a Schedule is later than the one that it replaced, so the times give their order. */
export const isSuperseded = ({ deployedAt }: Deployment, ledger: Ledger): boolean =>
  !ledger.provisional && deployedAt < ledger.deployedAt;

export function expectDeploy(ledger: Ledger, deployedAt: number, now: number): void {
  if (!ledger.provisional && deployedAt <= ledger.deployedAt) return;
  ledger.expected = { deployedAt: Math.max(deployedAt, ledger.expected?.deployedAt ?? 0), since: now };
}

/** A client says what it found in the Schedule, and two clients can be heard in either order. */
export function hearOfDeploy(ledger: Ledger, deployment: Deployment, now: number): void {
  const superseded = isSuperseded(deployment, ledger);
  // A check that is under way may have read the Schedule before this deploy wrote it.
  if (superseded || ledger.provisional || ledger.busy.checkingSince !== undefined) doubtSchedule(ledger, now);
  if (!superseded) deploy(ledger, deployment, now);
}

export function lookForDeploy(ledger: Ledger, turn: Turn): void {
  const { expected, provisional, schedule } = ledger;
  if (!expected) return;
  const last = Math.max(expected.since, schedule.checkedAt);
  const age = last - expected.since;
  if (age > EXPECTED_FOR_MS && !provisional) delete ledger.expected;
  else checkAt(ledger, turn, last + pollDelay(age, SLOWEST_CHECK_MS));
}
