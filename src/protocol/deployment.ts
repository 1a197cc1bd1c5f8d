import type { DeployedVersion } from './fit.js';
import type { Plan } from './plan.js';

/** What a deploy gives Temporal. The DAG's Schedule holds it, so it can be read with no worker running. */
export interface Deployment {
  format: number;
  project: string;
  plan: Plan;
  deployedAt: number;
  /** The other versions that were deployed before, newest first. */
  earlier?: DeployedVersion[];
  /** `deploy --prune` did not find the DAG, and `plan` is its last. */
  retired?: true;
}

const VERSIONS_KEPT = 100;

export const versionsOf = ({ plan, deployedAt, earlier = [] }: Deployment): DeployedVersion[] => [
  { version: plan.version, at: deployedAt },
  ...earlier,
];

/** The `earlier` of the deployment that replaces `old` with `plan`. */
export const versionsBefore = (plan: Plan, old: Deployment | undefined): DeployedVersion[] | undefined =>
  old &&
  versionsOf(old)
    .filter(({ version }) => version !== plan.version)
    .slice(0, VERSIONS_KEPT);

/** The Plan as a run is given it. */
export const planOfRuns = ({ plan, deployedAt }: Deployment): Plan => ({ ...plan, deployedAt });
