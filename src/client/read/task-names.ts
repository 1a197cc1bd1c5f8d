import { TempodagError } from '../../base/errors.js';
import type { Plan } from '../../protocol/plan.js';
import { suggest } from '../../base/suggest.js';

/** Refuses a name whose task the Plan lacks. Only a run knows which items there are. */
export function checkTasks(plan: Plan, names: string[]): void {
  const ids = plan.tasks.map(({ id }) => id);
  for (const id of names.map((name) => name.replace(/\[.*$/s, '').trim())) {
    if (ids.includes(id)) continue;
    const nearest = suggest(id, ids);
    const hint = nearest
      ? `Did you mean "${nearest}"?`
      : `It has ${ids.slice(0, 10).join(', ')}${ids.length > 10 ? ' and more' : ''}.`;
    throw new TempodagError('not_found', `"${plan.id}" has no task "${id}". ${hint}`);
  }
}
