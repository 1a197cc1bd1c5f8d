import { holdersOf } from '../../../src/core/pool/pool.js';
import { wiringsOf } from '../../../src/protocol/wiring.js';
import type { SystemEvent } from '../../../src/testing/system/events.js';
import { findKeeper } from '../../../src/testing/system/keeper.js';
import { findPool } from '../../../src/testing/system/pool.js';
import { System } from '../../../src/testing/system/system.js';
import type { Workflow } from '../../../src/testing/system/workflow.js';
import { takeOver, unblock } from './caretaker.js';
import type { Versions } from './dags.js';
import { FAULTS, RandomConditions } from './faults.js';
import { History } from './history.js';
import { type Action, interruptLine, PEOPLE, type Scene } from './people.js';
import { Random } from './random.js';
import { MINUTE, SECOND, TICK } from './timings.js';

const TROUBLE_MS = 60 * SECOND;
/** The caretaker steps in once nothing has happened for this long. */
const QUIET_MS = 6 * SECOND;
/** Longer than an outage and the slowest reminder together. */
const SETTLES_WITHIN_MS = 40 * MINUTE;

/** A system with people and faults, all of them chosen by the seed. After a while those stop, and it must settle. */
export class World implements Scene {
  readonly seed: number;
  readonly dags: Versions[];
  readonly random: Random;
  readonly system: System;
  /** `expectInvariants` fills it from the log, one event at a time. */
  readonly history = new History();
  readonly log: { at: number; event: SystemEvent }[] = [];
  phase: 'troubled' | 'calm' | 'at_rest' | 'stuck' = 'troubled';
  /** What is left to do at the next event, so that it strikes in the middle of something. */
  private readonly poised: { action: Action; events: number }[] = [];

  constructor({ seed, dags }: { seed: number; dags: Versions[] }) {
    const random = new Random(seed);
    const conditions = new RandomConditions(random);
    conditions.isSensor = ({ run, taskId }) => this.history.always(run.dagId, taskId, ({ kind }) => kind === 'sensor');
    conditions.isExternal = ({ run, taskId, expects }) =>
      this.history
        .plansOf(run.dagId)
        .some(
          (plan) =>
            wiringsOf(plan).get(taskId) === expects.wiring && plan.tasks.find(({ id }) => id === taskId).external,
        );
    this.seed = seed;
    this.dags = dags;
    this.random = random;
    this.system = new System(TICK - random.between(5, 40) * SECOND, conditions, (event) => this.note(event));
    this.system.deploy(dags.map(({ plan }) => plan));
    this.arrange(PEOPLE, random.between(0, 8));
    this.arrange(FAULTS, random.between(0, 5));
    this.system.clock.after(TROUBLE_MS, () => {
      conditions.calm = true;
      this.phase = 'calm';
      takeOver(this);
      this.settle(this.system.now + SETTLES_WITHIN_MS);
    });
  }

  /** False once the step before has left it at rest, or stuck. */
  step(): boolean {
    if (this.phase === 'at_rest' || this.phase === 'stuck') return false;
    return this.system.clock.step();
  }

  /** What keeps it from being at rest. */
  unfinished(): string[] {
    const { system } = this;
    const found = [...this.history.open].map(({ run }) => `${run.id} is open`);
    for (const workflow of system.workflows.values() as Iterable<Workflow>) {
      const isBusy = workflow.hasTask || workflow.pendingCalls + workflow.unread.length > 0;
      if (workflow.isOpen && isBusy) found.push(`${workflow.id} is busy`);
    }
    for (const dagId of system.schedules.keys()) {
      const { active, readers } = findKeeper(system, dagId).keeper.ledger;
      if (active.length > 0) found.push(`${dagId} counts a run as going`);
      if (readers?.unanswered.length) found.push(`${dagId} waits for its readers to answer`);
    }
    const pool = findPool(system, 'shared');
    if (pool?.isOpen && holdersOf(pool.readMemo().pool).length > 0) found.push(`${pool.id} has a slot out`);
    return found;
  }

  private note(event: SystemEvent): void {
    const { clock, now } = this.system;
    this.log.push({ at: now, event });
    if (this.phase !== 'troubled') return;
    // A line is open for too short a time to be met by chance.
    if (
      event.type === 'work_began' &&
      'line' in event.work.request &&
      event.work.request.line &&
      this.random.chance(0.3)
    ) {
      const { request } = event.work;
      clock.after(this.random.between(0, 100), () => this.act((scene) => interruptLine(scene, request)));
    }
    for (const one of this.poised) if (--one.events === 0) clock.after(0, () => this.act(one.action));
  }

  /** Half come at a time, and half just after an event. A seed draws on only some kinds, so that they meet often. */
  private arrange(actions: Record<string, Action>, count: number): void {
    const { random, system } = this;
    const kinds = Array.from({ length: random.between(2, 5) }, () => random.pick(Object.values(actions)));
    for (; count > 0; count--) {
      const [first, second] = [random.pick(kinds), random.maybe(0.4, random.pick(Object.values(PEOPLE)))];
      // A second on the heels of the first meets the messages that the first set off.
      const action: Action = () => {
        first(this);
        if (second) system.clock.after(random.between(0, random.pick([50, 3 * SECOND])), () => this.act(second));
      };
      if (random.chance(0.5)) this.poised.push({ action, events: random.between(1, 80) });
      else system.clock.after(random.between(0, TROUBLE_MS - 1), () => this.act(action));
    }
  }

  private act(action: Action): void {
    if (this.phase === 'troubled') action(this);
  }

  private settle(deadline: number): void {
    const { system, log } = this;
    const [seen, wereUp] = [log.length, system.workers.areUp];
    system.clock.after(QUIET_MS, () => {
      if (log.length === seen && wereUp) {
        if (this.unfinished().length === 0) return void (this.phase = 'at_rest');
        unblock(this);
      }
      if (system.now > deadline) this.phase = 'stuck';
      else this.settle(deadline);
    });
  }
}
