import type { Plan, PlanTask, Policy } from './plan.js';

export function policyOf(plan: Pick<Plan, 'policies'>, task: PlanTask): Policy {
  return plan.policies[task.policy ?? 0]!;
}
