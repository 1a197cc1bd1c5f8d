import type { Plan } from './plan.js';

/** What a deploy gives Temporal. The DAG's Schedule holds it, so it can be read with no worker running. */
export interface Deployment {
  format: number;
  project: string;
  plan: Plan;
  deployedAt: number;
  /** `deploy --prune` did not find the DAG, and `plan` is its last. */
  retired?: true;
}
