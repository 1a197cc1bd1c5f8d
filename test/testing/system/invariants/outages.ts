import type { Work } from '../../../../src/core/run/run.js';
import { broken, type Invariant } from './invariant.js';

export const onlyADeadWorkerLosesAJob: Invariant = () => {
  const [begun, hit] = [new Set<Work>(), new Set<Work>()];
  return {
    work_began: ({ work }) => begun.add(work),
    workers_stopped: () => begun.forEach((work) => hit.add(work)),
    work_settled({ runId, work, settlement: { stopped } }) {
      begun.delete(work);
      if (work.request.type !== 'attempt' || hit.has(work)) return;
      if (stopped === 'lost' || stopped === 'unheard')
        broken(runId, `gave up ${work.label}, which its worker had kept`);
    },
  };
};
