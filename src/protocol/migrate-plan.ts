import { migrate } from './release.js';
import type { Plan } from './plan.js';
import { refusingDamage } from './stored.js';

export const migratePlan = refusingDamage('A Plan', (plan: Plan): Plan =>
  migrate(`The Plan of "${plan.id}"`, plan, {}),
);
