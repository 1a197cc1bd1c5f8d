import type { Fault } from '../../protocol/fault.js';
import type { Plan } from '../../protocol/plan.js';
import { formatDate } from '../../timetable/date.js';
import { ticksOf } from '../../timetable/ticks.js';

const firstDate = ({ schedule, start }: Plan) => schedule && ticksOf(schedule).after(start! - 1);

/** With an empty interval, a run needs an interval that has finished. */
function firstCovered(upstream: Plan, { schedule }: Plan): number | undefined {
  const first = firstDate(upstream);
  const needsEnd = first !== undefined && schedule?.kind === 'at' && upstream.schedule?.kind !== 'at';
  return needsEnd ? ticksOf(upstream.schedule!).after(first) : first;
}

/** The waits that a DAG's first run could never get past. They are no faults, since that run may never be asked for. */
export function findEarlyWaits(plans: Plan[], alreadyDeployed: Plan[] = []): Fault[] {
  const all = new Map([...alreadyDeployed, ...plans].map((plan) => [plan.id, plan]));
  return plans.flatMap((plan) =>
    plan.tasks.flatMap(({ id: taskId, waitFor }) => {
      const upstream = typeof waitFor?.dag === 'string' ? all.get(waitFor.dag) : undefined;
      const [own, covered] = upstream ? [firstDate(plan), firstCovered(upstream, plan)] : [];
      if (own === undefined || covered === undefined || own >= covered) return [];
      return {
        dagId: plan.id,
        taskId,
        cause:
          `Its first run, at ${formatDate(own, plan)}, can never get past this wait, ` +
          `since "${upstream!.id}" has nothing before ${formatDate(covered, plan)} (${plan.timezone}).`,
        fix: 'Move the `start` of one of the two.',
      };
    }),
  );
}
