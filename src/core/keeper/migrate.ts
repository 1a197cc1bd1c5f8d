// Reads what any release stored of a DAG.
import { migratePlan } from '../../protocol/migrate-plan.js';
import { emptyOutbox } from '../../protocol/outbox.js';
import { migrate } from '../../protocol/release.js';
import { offsetsOfFormat1 } from './format-1-offsets.js';
import { packRules } from './offsets.js';
import { type PackedLedger, unpackLedger } from './memo.js';
import { parseRequest, type SealedEnvelope } from '../../protocol/messages.js';
import type { Request } from '../../protocol/requests.js';
import { requestsAfter } from './schedule-requests.js';
import type { DateStatus, ScheduleKnowledge } from './state.js';
import type { Deployment } from '../../protocol/deployment.js';
import { refusingDamage } from '../../protocol/stored.js';
import { assumedReads } from './corrections/progress.js';
import { ALL_DATES } from './entry.js';

export const migrateLedger = refusingDamage('The ledger of this DAG', (ledger: PackedLedger): PackedLedger => {
  return migrate('The ledger of this DAG', ledger, {
    1: (old) => {
      const { format, ...header } = old.dag as PackedLedger['dag'] & { format: 1 };
      const { dag, rules } = offsetsOfFormat1(unpackLedger({ ...old, dag: header }));
      return {
        ...old,
        ...readsOfFormat1(old),
        dag,
        rules: packRules(dag, rules),
        outbox: emptyOutbox(),
        schedule: scheduleOfFormat1(old),
      };
    },
  });
});

/** Release 1 did not record what a run read, nor who reads a DAG. */
function readsOfFormat1(old: PackedLedger): Partial<PackedLedger> {
  const reads = assumedReads(old);
  const withReads = (run: DateStatus): DateStatus =>
    reads && run.rerun !== undefined ? { ...run, reads, guards: ['format_1'] } : run;
  return {
    intervals: { ...old.intervals, runs: old.intervals.runs.map(withReads) },
    instants: { ...old.instants, runs: old.instants.runs.map(withReads) },
    active: old.active.map(({ slot, ...active }) => ({
      ...active,
      slot: { ...slot, run: slot.run && withReads(slot.run) },
      format1: true,
    })),
    sinceFormat1: { until: ALL_DATES.to, changed: [] },
  };
}

type DroppedTicks = Record<'dropped' | 'droppedSeenAt' | 'backfilledTick', number>;

/** Release 1 ran ticks as they came. It had dealt with the requests sent before it was last seen at work. */
function scheduleOfFormat1({ schedule: old, backfills, warnings, deployedAt }: PackedLedger): ScheduleKnowledge {
  const { dropped, droppedSeenAt, backfilledTick, ...schedule } = old as ScheduleKnowledge & DroppedTicks;
  const seenAtWork = Math.max(
    deployedAt,
    schedule.unbroken?.until ?? 0,
    ...schedule.liveTicks,
    ...backfills.map(({ createdAt, lastTickAt }) => lastTickAt ?? createdAt),
    ...warnings.map(({ at }) => at),
  );
  return { ...schedule, readAt: 0, requests: requestsAfter(seenAtWork, dropped) };
}

export const migrateDeployment = refusingDamage('The deploy of this DAG', (stored: Deployment): Deployment => {
  const deployment = migrate('The deploy of this DAG', stored, {});
  return { ...deployment, plan: migratePlan(deployment.plan) };
});

export function migrateRequest({ format = 1, ...envelope }: SealedEnvelope): Request {
  const request = parseRequest(migrate('The request', { format, ...envelope }, {}).request);
  return request.type === 'deploy' ? { ...request, deployment: migrateDeployment(request.deployment) } : request;
}
