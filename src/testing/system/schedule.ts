// Stands where a DAG's Temporal Schedule and its ticks do.
import { tickId } from '../../protocol/names.js';
import { ticksOf } from '../../timetable/ticks.js';
import { tellKeeper } from './requests.js';
import type { Schedule, Server } from './server.js';
import { Workflow } from './workflow.js';
import {
  type BackfillPatch,
  classifyFiring,
  type HistoryPosition,
  type RequestReading,
  type TickRange,
} from '../../core/keeper/index.js';

class TickWorkflow extends Workflow {
  constructor(
    server: Server,
    private readonly schedule: Schedule,
    private readonly time: number,
  ) {
    super(server, `${tickId(schedule.deployment.plan.id)}-${time}${server.newId()}`);
  }

  protected read(): void {}

  protected decide(): void {
    if (this.pendingCalls > 0) return;
    const { time, schedule } = this;
    const { id, schedule: rule } = schedule.deployment.plan;
    const cause = classifyFiring(rule, time, this.startedAt);
    if (cause === 'extra' || cause === 'future') this.close('closed');
    else tellKeeper(this, id, { type: 'tick', cause, time }, () => this.close('closed'));
  }
}

/** Fires at each tick of the present deployment, until another replaces it. */
export function keepFiring(server: Server, schedule: Schedule): void {
  const { deployment } = schedule;
  if (!deployment.plan.schedule) return;
  const time = ticksOf(deployment.plan.schedule).after(server.now);
  server.clock.after(time - server.now, () => {
    if (server.schedules.get(deployment.plan.id) !== schedule || schedule.deployment !== deployment) return;
    if (!schedule.paused) new TickWorkflow(server, { ...schedule }, time);
    keepFiring(server, schedule);
  });
}

/** `temporal schedule backfill`, between two ticks. Under `SKIP`, Temporal drops all firings but the first. */
export function backfill(server: Server, schedule: Schedule, range: TickRange, overlap: 'SKIP' | 'ALLOW_ALL'): void {
  const rule = schedule.deployment.plan.schedule;
  if (!rule) return;
  const patch: BackfillPatch = { type: 'backfill', at: server.now, overlap, ...range };
  schedule.patches.push(patch);
  server.emit({ type: 'patched', dagId: schedule.deployment.plan.id, patch });
  for (let time = range.first; time <= range.last; time = ticksOf(rule).after(time)) {
    if (overlap === 'SKIP' && time > range.first) schedule.skipped++;
    else new TickWorkflow(server, { ...schedule }, time);
  }
}

export function readRequests(
  { patches, skipped, deployment }: Schedule,
  { event = 0, time }: HistoryPosition,
): RequestReading {
  const position = { time: patches.at(-1)?.at ?? time, event: patches.length };
  return {
    skipped,
    deployedAt: deployment.deployedAt,
    recent: [],
    open: false,
    changedAt: 0,
    history: { patches: patches.slice(event), position, more: false },
  };
}
