// What people do. They choose from what the DAG's published ledger shows, as the client does.
import { ALL_DATES, dateEntriesOf } from '../../../src/core/keeper/entry.js';
import { finished, runsIn } from '../../../src/core/keeper/timeline.js';
import { findRun } from '../../../src/testing/system/run.js';
import { backfill } from '../../../src/testing/system/schedule.js';
import type { System } from '../../../src/testing/system/system.js';
import { ASSETS, type Versions } from './dags.js';
import type { History } from './history.js';
import type { Random } from './random.js';

export interface Scene {
  system: System;
  random: Random;
  dags: Versions[];
  history: History;
}

export type Action = (scene: Scene) => unknown;

export const decision = <Kind>({ now }: System, action: Kind) => ({
  action,
  by: 'ops',
  at: new Date(now).toISOString(),
});

/** An action on one DAG, which gives the request to send, if there is one. */
function asking(choose): Action {
  return ({ system, random }) => {
    const { plan } = random.pick([...system.schedules.values()])?.deployment ?? {};
    if (!plan) return;
    const ledger = system.readLedger(plan.id);
    const runs = [...dateEntriesOf(ledger, runsIn(ledger, ALL_DATES))];
    const intervals = plan.schedule ? [...dateEntriesOf(ledger, finished(ledger, system.now))] : [];
    // A range ends where its last interval does, so it is also the time that its dates cover.
    const rangeOf = (slots) => {
      const first = random.between(0, slots.length - 1);
      const last = slots[first + random.pick([0, 0, 1, 2])] ?? slots.at(-1);
      return last && { from: slots[first].from, to: last.to };
    };
    const going = runs.filter(({ run }) => run.running);
    const someRuns = going.length > 0 && random.chance(0.5) ? going : runs;
    const task = random.pick(plan.tasks).id;
    const request = choose({ system, random, ledger, task, runs: rangeOf(someRuns), intervals: rangeOf(intervals) });
    if (request) system.request(plan.id, request);
  };
}

export function approveAll({ system, history }: Scene, action: 'approved' | 'rejected'): void {
  for (const { run, start } of history.open) {
    const ids = history
      .plansOf(start.run.dagId)
      .flatMap(({ tasks }) => tasks.filter(({ kind }) => kind === 'approval'));
    for (const { id } of ids) findRun(system, run.id).approve(id, decision(system, action));
  }
}

/** Marks or reruns a task of a line that has just begun, or cancels its run. */
export function interruptLine({ system, random }: Scene, { run, taskId, line }): void {
  const dates = [{ from: run.logicalDate, to: run.logicalDate + 1 }];
  const tasks = [random.pick([taskId, ...line.map((follower) => follower.taskId)])];
  const mark = { as: random.pick(['success', 'failed']), decision: decision(system, 'marked') };
  const request = random.pick([
    { type: 'mark', dates, tasks, mark },
    { type: 'rerun', dates, selection: { tasks, failed: false, descendants: true, ancestors: false } },
    { type: 'cancel', date: run.logicalDate },
  ]);
  system.request(run.dagId, request);
}

export const PEOPLE: Record<string, Action> = {
  trigger: asking(({ system, random, intervals }) => ({
    type: 'trigger',
    date: random.maybe(0.6, intervals?.from),
    moment: system.now,
  })),
  backfill: asking(
    ({ system, random, intervals }) =>
      intervals && {
        type: 'backfill',
        backfillId: system.newId(),
        dates: intervals,
        reprocess: random.pick(['none', 'failed', 'all']),
        reverse: random.chance(0.2),
        maxActive: random.maybe(0.2, 1),
      },
  ),
  backfillInTemporal({ system, random, dags, history }) {
    const { plan, timing, changesSchedule } = random.pick(dags);
    if (!timing || changesSchedule || system.schedules.get(plan.id).deployment.retired) return;
    const ticks = timing.ticks.filter((tick) => tick <= system.now);
    const [from, first, ...rest] = ticks.slice(random.between(0, ticks.length - 2)).slice(0, random.between(2, 4));
    const last = rest.at(-1) ?? first;
    if (first === undefined) return;
    const overlap = random.pick(['SKIP', 'ALLOW_ALL'] as const);
    backfill(system, system.schedules.get(plan.id), { first, last }, overlap);
    history.addIndirect(plan.id, { from, to: last }, overlap === 'SKIP' ? 'failed' : 'all');
  },
  cancelBackfill: asking(({ ledger }) => {
    const going = ledger.backfills.find(({ endedAt }) => endedAt === undefined);
    return going && { type: 'cancel_backfill', backfillId: going.id };
  }),
  rerun: asking(({ random, runs, task }) => {
    const which = random.pick([{}, { tasks: [task] }, { failed: true }]);
    const spread = { descendants: random.chance(0.85), ancestors: random.chance(0.1) };
    return runs && { type: 'rerun', dates: [runs], selection: { tasks: [], failed: false, ...spread, ...which } };
  }),
  mark: asking(({ system, random, runs, intervals, task }) => {
    const tasks = random.pick([[], [task]]);
    const dates = tasks.length === 0 && random.chance(0.3) ? intervals : runs;
    const mark = { as: random.pick(['success', 'failed']), decision: decision(system, 'marked') };
    return dates && { type: 'mark', dates: [dates], tasks, mark };
  }),
  cancel: asking(({ runs }) => runs && { type: 'cancel', date: runs.from }),
  approve: (scene) => approveAll(scene, scene.random.chance(0.8) ? 'approved' : 'rejected'),
  pauseOrResume({ system, random, dags }) {
    const { id } = random.pick(dags).plan;
    system.setPaused(id, !system.schedules.get(id)?.paused, random.chance(0.7));
  },
  deployEdit: ({ system, random, dags }) => system.deploy([random.pick(random.pick(dags).edits)]),
  deployAndDie: ({ system, random, dags }) =>
    system.deployAndDie(random.pick(random.pick(dags).edits), random.pick(['before', 'after'] as const)),
  prune: ({ system, random, dags }) => system.retire(random.pick(dags).plan.id),
  emit({ system, random }) {
    const [asset, at] = [random.pick(Object.values(ASSETS)), new Date(system.now).toISOString()];
    system.announce({ id: `outside-${random.between(1, 3)}`, asset, at, interval: { start: at, end: at } });
  },
};
