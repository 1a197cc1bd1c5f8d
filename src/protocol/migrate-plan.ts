import { migrate } from './release.js';
import type { Plan } from './plan.js';

export const migratePlan = (plan: Plan): Plan => migrate(`The Plan of "${plan.id}"`, plan, {});
