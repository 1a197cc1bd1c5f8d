// Reads what any release stored of a DAG.
import { migratePlan } from '../plan/migrate.js';
import { migrate } from '../protocol/release.js';
import type { Deployment } from './header.js';
import type { PackedLedger } from './memo.js';
import type { Envelope, Request } from './requests.js';

export function migrateLedger(ledger: PackedLedger): PackedLedger {
  return migrate('The ledger of this DAG', ledger, {
    1: (old) => {
      const { format, ...dag } = old.dag as PackedLedger['dag'] & { format: 1 };
      return { ...old, dag };
    },
  });
}

export function migrateDeployment(stored: Deployment): Deployment {
  const deployment = migrate('The deploy of this DAG', stored, {});
  return { ...deployment, plan: migratePlan(deployment.plan) };
}

export function migrateRequest({ format = 1, ...envelope }: Envelope): Request {
  const { request } = migrate('The request', { format, ...envelope }, {});
  return request.type === 'deploy' ? { ...request, deployment: migrateDeployment(request.deployment) } : request;
}
