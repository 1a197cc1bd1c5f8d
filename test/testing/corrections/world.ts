// A system that has loaded its past, and is then corrected. Half the seeds do that once, with nothing going wrong.
import { ALL_DATES, dateEntriesOf, locate, runsIn, stalenessOf, summaryOf } from '../../../src/core/keeper/index.js';
import type { Plan } from '../../../src/protocol/plan.js';
import type { SystemEvent } from '../../../src/testing/system/events.js';
import { findKeeper } from '../../../src/testing/system/keeper.js';
import { findRun } from '../../../src/testing/system/run.js';
import { System } from '../../../src/testing/system/system.js';
import type { Workflow } from '../../../src/testing/system/workflow.js';
import { FAULTS, RandomConditions } from '../system/faults.js';
import { decision } from '../system/people.js';
import { Random } from '../system/random.js';
import { traceOf } from '../system/trace.js';
import { END, HOUR, randomSystem } from './systems.js';
import { type Dated, nameOf, Warehouse } from './warehouse.js';

const QUIET_MS = 6_000;
const WHOLE = { tasks: [], failed: false, descendants: true, ancestors: false };

export class CorrectedWorld {
  readonly log: { at: number; event: SystemEvent }[] = [];
  readonly random: Random;
  readonly warehouse: Warehouse;
  readonly system: System;
  readonly conditions: RandomConditions;
  /** Since the first correction: by row, how often its task ran, and which of those could have changed it. */
  readonly attempts = new Map<string, number>();
  readonly changed = new Set<string>();
  /** The runs that people have asked for since then. */
  readonly asked = new Set<string>();
  readonly isTroubled: boolean;
  private isCounting = false;
  private readonly going = new Map<string, string[]>();
  private broken?: string;

  constructor(
    readonly seed: number,
    readonly plans: Plan[],
  ) {
    const random = (this.random = new Random(seed));
    const conditions = (this.conditions = new RandomConditions(random));
    const saysUnchanged = random.chance(0.6);
    const usesKey = random.maybe(0.15, random.pick(plans).id);
    const perform = conditions.perform.bind(conditions);
    conditions.perform = (request, now) => {
      const done = perform(request, now);
      if (request.type !== 'attempt') return done;
      const { run, taskId, inputs, instances } = request;
      const dates = this.datesIn(run.dagId, run.interval);
      const writes = dates.map((date) => this.warehouse.write(date, taskId, inputs.last?.json));
      const isSame = writes.every((write) => write.isSame);
      const unchanged = (saysUnchanged && isSame && instances[0].firstJob === undefined) || undefined;
      const usedKey = (run.dagId === usesKey && taskId === 'sum') || undefined;
      const [outcome] = done.settlement.result.outcomes;
      const output = { json: writes.at(-1).row };
      if (outcome.state !== 'failed')
        Object.assign(outcome, { state: 'success', output, findings: { unchanged, usedKey } });
      for (const name of this.isCounting ? dates.map((date) => nameOf(date, taskId)) : []) {
        this.attempts.set(name, (this.attempts.get(name) ?? 0) + 1);
        if (!unchanged) this.changed.add(name);
      }
      return done;
    };
    conditions.calm = true;
    this.isTroubled = Math.floor(seed / 7) % 2 === 1;
    this.warehouse = new Warehouse(plans);
    this.system = new System(END + 5 * HOUR + 1, conditions, (event) => this.watch(event));
  }

  runs(dagId: string) {
    const ledger = this.system.readLedger(dagId);
    return [...dateEntriesOf(ledger, runsIn(ledger, ALL_DATES))].map((entry) => ({
      ...summaryOf(ledger, entry),
      date: this.warehouse.datesOf(dagId).find(({ start }) => start === entry.from),
      // Of this date, and not of all its wide run.
      stale: stalenessOf(ledger, entry).length > 0,
    }));
  }

  private datesIn(dagId: string, { start, end }: { start: number; end: number }): Dated[] {
    return this.warehouse
      .datesOf(dagId)
      .filter((date) => date.start === start || (date.start > start && date.end <= end));
  }

  /** Every date has one outcome, and no two runs that are going share one. */
  private watch(event: SystemEvent): void {
    this.log.push({ at: this.system.now, event });
    if (event.type === 'observed' && event.observation.type === 'run_ended') this.going.delete(event.chain);
    if (event.type === 'pass_closed') this.going.delete(event.chain);
    if (event.type !== 'pass_started') return;
    const { dagId, interval, intervals = 1 } = event.start.run;
    const names = this.datesIn(dagId, interval).map((date) => nameOf(date));
    const twice = [...this.going.values()].flat().find((name) => names.includes(name));
    if (twice) this.broken ??= `${twice} is in two runs at once`;
    if (names.length !== intervals || intervals > (event.start.plan.intervalsPerRun ?? 1))
      this.broken ??= `${event.runId} spans ${names.length} dates`;
    this.going.set(event.chain, names);
  }

  play(): void {
    const { system, random, conditions } = this;
    system.deploy(this.plans);
    this.settle();
    this.isCounting = true;
    if (!this.isTroubled) this.correct();
    else {
      conditions.calm = false;
      const people = [this.correct, this.correct, this.cancel, this.repair, this.pause];
      for (let count = random.between(1, 6); count > 0; count--) {
        const act = random.pick(people);
        system.clock.after(random.between(0, 20_000), () => act.call(this));
      }
      for (let count = random.between(0, 4); count > 0; count--) {
        system.clock.after(random.between(0, 30_000), () => random.pick(Object.values(FAULTS))(this as never));
      }
      this.pass(40_000);
      conditions.calm = true;
      for (const { id } of this.plans) system.setPaused(id, false);
    }
    this.settle();
  }

  private someDates(dagId = this.random.pick(this.plans).id): Dated[] {
    const dates = this.warehouse.datesOf(dagId);
    const first = this.random.between(0, dates.length - 1);
    return dates.slice(first, first + this.random.pick([1, 1, 2, 5]));
  }

  private correct(): void {
    const { random, system, warehouse } = this;
    const dates = this.someDates(random.maybe(0.7, 'a'));
    const [{ dagId, start: from }] = dates;
    const range = { from, to: dates.at(-1).start + 1 };
    const isSource = !warehouse.planOf(dagId).tasks.find(({ id }) => id === 'load').parents;
    for (const name of dates.map((date) => nameOf(date))) {
      this.asked.add(name);
      if (isSource && random.chance(0.7)) warehouse.vendor.set(name, (warehouse.vendor.get(name) ?? 0) + 1);
    }
    const selection = random.pick([
      WHOLE,
      WHOLE,
      { ...WHOLE, tasks: ['load'] },
      { ...WHOLE, tasks: ['load'], descendants: false },
    ]);
    // Some tasks of a wide run are rerun for all of it.
    const ledger = system.readLedger(dagId);
    for (const { start } of selection.tasks.length > 0 ? dates : []) {
      const { logicalDate, until = start } = locate(ledger, start);
      for (const date of this.datesIn(dagId, { start: logicalDate, end: until })) this.asked.add(nameOf(date));
    }
    if (random.chance(0.75))
      system.request(dagId, {
        type: 'rerun',
        dates: [range],
        selection,
        backfillId: random.maybe(0.5, system.newId()),
      });
    else
      system.request(dagId, {
        type: 'backfill',
        backfillId: system.newId(),
        dates: range,
        reprocess: 'all',
        reverse: random.chance(0.3),
      });
  }

  private cancel(): void {
    const { id } = this.random.pick(this.plans);
    const { slot } = this.random.pick(this.system.readLedger(id).active) ?? {};
    if (slot) this.system.request(id, { type: 'cancel', date: slot.from });
  }

  private repair(): void {
    const { id } = this.random.pick(this.plans);
    const dates = this.runs(id).flatMap(({ stale, date }) => (stale ? { from: date.start, to: date.start + 1 } : []));
    this.system.request(id, { type: 'rerun', dates, selection: { ...WHOLE, stale: [] } });
  }

  private pause(): void {
    this.system.setPaused(this.random.pick(this.plans).id, true, this.random.chance(0.7));
  }

  private pass(time: number): void {
    let isOver = false;
    this.system.clock.after(time, () => (isOver = true));
    while (!isOver) this.system.clock.step();
  }

  private isBusy(): boolean {
    const { system } = this;
    const workflows = [...system.workflows.values()] as Workflow[];
    return (
      !system.workers.areUp ||
      workflows.some(({ isOpen, hasTask, pendingCalls }) => isOpen && (hasTask || pendingCalls > 0)) ||
      this.plans.some(({ id }) => findKeeper(system, id).keeper.ledger.readers?.unanswered.length)
    );
  }

  /** A person approves what is asked, and in the end cancels what waits for a date that has failed. */
  private settle(): void {
    const { system } = this;
    for (let round = 0, quiet = 0; round < 1000; round++) {
      const seen = this.log.length;
      this.pass(QUIET_MS);
      const open = this.plans.flatMap(({ id }) => this.runs(id).filter(({ state }) => state === 'running'));
      for (const { runId } of open) findRun(system, runId)?.approve('gate', decision(system, 'approved'));
      if (this.isTroubled)
        for (const { id } of this.plans) if (!system.ifOpen(`${id}/keeper`)) system.setPaused(id, false);
      this.pass(100);
      quiet = this.log.length === seen && !this.isBusy() ? quiet + 1 : 0;
      if (quiet > 0 && open.length === 0) return;
      if (quiet < 15) continue;
      if (!this.isCounting || !this.isTroubled) break;
      const [{ dagId, logicalDate }] = open;
      if (!this.plans.some(({ id }) => this.runs(id).some(({ state }) => state === 'failed' || state === 'cancelled')))
        break;
      system.request(dagId, { type: 'cancel', date: Date.parse(logicalDate) });
    }
    throw new Error('The world never came to rest.');
  }

  /** The first promise that is broken. */
  judge(): string | undefined {
    const { warehouse } = this;
    const all = this.plans.flatMap(({ id }) => this.runs(id));
    const isAllGreen = all.every(({ state, flagged }) => state === 'success' && !flagged);
    if (this.broken) return this.broken;
    for (const { id } of this.plans) {
      if (this.runs(id).length !== warehouse.datesOf(id).length) return `${id} has a gap`;
      const open = this.system
        .readLedger(id)
        .backfills.find(({ total, ended }) => ended.success + ended.failed + ended.cancelled !== total);
      if (open) return `${id} has miscounted the backfill ${open.id}`;
    }
    for (const run of all) {
      const { date } = run;
      const name = nameOf(date);
      if (run.state === 'queued') return `${name} is still queued`;
      if (run.stale && isAllGreen) return `${name} is stale, and nothing keeps it from being repaired`;
      const hasCursor = warehouse.planOf(run.dagId).tasks.some(({ previous }) => previous);
      // Past a date that failed, a cursor is rightly an older one.
      const isJudged =
        run.state === 'success' &&
        !run.stale &&
        !(this.hasCursorAbove(run.dagId) && !all.every(({ state }) => state === 'success'));
      for (const task of ['load', 'sum']) {
        if (isJudged && warehouse.read(date, task) !== warehouse.rebuild(date, task))
          return `${name} is green and fresh, and its ${task} is wrong`;
        const count = this.attempts.get(nameOf(date, task)) ?? 0;
        if (this.isTroubled || this.hasCursorAbove(run.dagId) || hasCursor) continue;
        if (count > 1) return `${name} ran ${task} ${count} times for one correction`;
        // A repair of a part of a wide run is whole.
        const inputs = ['load', warehouse.planOf(run.dagId).intervalsPerRun ? 'sum' : task].flatMap((one) =>
          warehouse.inputsOf(date, one),
        );
        const isOwed = this.asked.has(name) || inputs.some(([other, one]) => this.changed.has(nameOf(other, one)));
        if (count > 0 && !isOwed) return `${name} ran ${task} again, though nothing that it read had changed`;
      }
    }
  }

  private hasCursorAbove(dagId: string): boolean {
    const { tasks } = this.warehouse.planOf(dagId);
    return tasks.some(
      ({ previous, waitFor }) => previous || [waitFor?.dag ?? []].flat().some((id) => this.hasCursorAbove(id)),
    );
  }
}

export async function playCorrections(seed: number): Promise<{ world: CorrectedWorld; failure?: string }> {
  const world = new CorrectedWorld(seed, await randomSystem(seed));
  let failure: string | undefined;
  try {
    world.play();
    failure = world.judge();
  } catch (error) {
    failure = `${error.stack}\n${traceOf(world.log.slice(-10)).join('\n')}`;
  }
  const more = `For every event: npm run simulate -- --corrections --from ${seed} --seeds 1 --trace`;
  return { world, failure: failure && `Seed ${seed}: ${failure}\n${more}` };
}
