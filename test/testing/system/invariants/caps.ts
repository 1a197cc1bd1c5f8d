// How much runs at once. A deploy may lower a cap under what is running, so the highest of its versions counts.
import type { Work } from '../../../../src/core/run/run.js';
import type { Plan } from '../../../../src/protocol/plan.js';
import type { PastPass } from '../history.js';
import { broken, type Invariant } from './invariant.js';

const highest = (plans: Plan[], cap: 'maxActiveRuns' | 'maxParallel') =>
  Math.max(...plans.map((plan) => plan[cap] ?? Infinity));

export const capsHold: Invariant = ({ history }) => {
  const running = new Map<Work, { pass: PastPass; isPooled: boolean; wasCutOff?: true }>();
  return {
    pass_started({ start: { run } }) {
      const plans = history.plansOf(run.dagId);
      // A run that waits for its past lends its place, so there only the runs at work are counted.
      if (plans.some(({ tasks }) => tasks.some(({ dependsOnPast }) => dependsOnPast))) return;
      const going = [...history.open].filter((pass) => pass.run.dagId === run.dagId && !pass.outcome);
      const lenders = going.filter(({ start }) => start.lends).length;
      if (Math.max(lenders, going.length - lenders) > highest(plans, 'maxActiveRuns'))
        broken(run.dagId, `has ${going.length} runs going`);
    },
    work_began({ runId, chain, work }) {
      if (work.request.type !== 'attempt') return;
      const pass = history.passes.get(chain);
      const { dagId } = pass.run;
      const plans = history.plansOf(dagId);
      const isPooled = history.always(dagId, work.label, ({ policy = 0 }, plan) => plan.policies[policy].pool);
      const all = [...running.set(work, { pass, isPooled }).values()];

      const own = all.filter((job) => job.pass === pass).length;
      if (own > highest(plans, 'maxParallel')) broken(runId, `runs ${own} tasks at once`);
      const cap = Math.max(
        ...plans.map(({ tasks }) => tasks.find(({ id }) => id === work.label)?.maxParallel ?? Infinity),
      );
      const items = [...running].filter(([{ label }, job]) => job.pass === pass && label === work.label).length;
      if (items > cap) broken(runId, `runs ${items} jobs of ${work.label} at once`);
      // A terminated run cannot wait for a worker that is cut off.
      const pooled = all.filter((job) => job.isPooled && !(job.wasCutOff && job.pass.terminated)).length;
      if (isPooled && pooled > plans[0].pools[0].slots) broken('simulation/:pool', `has ${pooled} tasks running`);
      // The teardown of a run that is ending waits for no place.
      const isWork = (job: Work) => history.always(dagId, job.label, ({ teardown }) => !teardown);
      const atWork = [...running].flatMap(([job, { pass }]) =>
        pass.run.dagId === dagId && !pass.terminated && isWork(job) ? pass : [],
      );
      const count = new Set(atWork).size;
      if (count > highest(plans, 'maxActiveRuns')) broken(dagId, `has ${count} runs at work`);
    },
    workers_cut_off: () => running.forEach((job) => (job.wasCutOff = true)),
    work_stopped: ({ work }) => running.delete(work),
  };
};

export const ratesHold: Invariant = (world) => {
  let starts: number[] = [];
  return {
    work_began({ work: { request } }) {
      if (request.type !== 'attempt' || !request.rated) return;
      const { count, per } = world.history.plansOf(request.run.dagId).flatMap(({ pools }) => pools)[0].rate;
      // The later items of a batch begin at times that no event shows, so only its first is counted.
      starts = [...starts.filter((at) => at + per > world.system.now), world.system.now];
      if (starts.length > count) broken('simulation/:pool', `started ${starts.length} tasks within its span`);
    },
  };
};
