import { expect } from 'vitest';
import { planOf } from '../../../src/define/compile/compile.js';
import { Options } from '../../../src/define/compile/options.js';
import { readTiming } from '../../../src/define/compile/timing.js';
import { dag, task } from '../../../src/index.js';
import { createLedger } from '../../../src/core/keeper/deploy.js';
import { ALL_DATES, dateEntriesOf } from '../../../src/core/keeper/entry.js';
import { classifyFiring } from '../../../src/core/keeper/firing.js';
import { apply, decide } from '../../../src/core/keeper/keeper.js';
import { packLedger, unpackLedger } from '../../../src/core/keeper/memo.js';
import { summaryOf } from '../../../src/core/keeper/summary.js';
import { finished, runsIn } from '../../../src/core/keeper/timeline.js';
import { FORMAT } from '../../../src/protocol/release.js';
import { parseDuration } from '../../../src/timetable/duration.js';

export const HOUR = 3_600_000;
export const DAY = 24 * HOUR;
export const at = (text) => Date.parse(text.length === 10 || text.endsWith('Z') ? text : `${text}Z`);
export const short = (time) => new Date(time).toISOString().slice(0, 16);
export const days = (first, last = first) => ({ from: at(first), to: at(last) + DAY });
export const daily = { schedule: '@daily', start: '2024-01-01' };
export const WHOLE = { tasks: [], failed: false, descendants: true, ancestors: false };
export const marking = (as) => ({ as, decision: { action: 'marked', by: 'ops', at: '2024-01-01T00:00:00.000Z' } });

const base = await planOf(
  dag({
    id: 'd',
    tasks: [task({ id: 't', run() {} })],
    schedule: '@daily',
    start: '2024-01-01',
    deadline: '1h',
    onDeadline() {},
    onFailure() {},
  }),
);

/** Compiling is asynchronous, so only the timing, which is all that a keeper reads, is compiled each time. */
export function deploymentOf(
  { maxActiveRuns = 16, catchup = false, delay = '0s', dependsOnPast, deadline, restate, onWarning, ...timing },
  deployedAt,
) {
  const version = JSON.stringify([maxActiveRuns, catchup, delay, dependsOnPast, deadline, restate, timing]);
  const compiled = readTiming(new Options(timing, (cause) => expect.fail(cause)));
  const tasks = [{ id: 't', dependsOnPast }];
  const plan = {
    ...base,
    schedule: undefined,
    start: undefined,
    ...compiled,
    version,
    maxActiveRuns,
    catchup,
    delay: parseDuration(delay),
    tasks,
    deadline: deadline && parseDuration(deadline),
    restate: restate && [parseDuration(restate)],
    callbacks: onWarning ? [...base.callbacks, 'onWarning'] : base.callbacks,
  };
  return { format: FORMAT, project: 'p', plan, deployedAt };
}

/** A keeper on a virtual clock. Its Schedule answers at once, and its runs end when the test says, or by `auto`. */
export class World {
  paused = false;
  /** Without one, the Schedule shows no history and has dropped nothing. */
  scheduler;
  missed = 0;
  /** Every pass started, in order. */
  passes = [];
  /** By date, the pass that has yet to report an outcome. */
  open = new Map();
  /** Every other command. */
  sent = [];
  /** The outcome that each run has as soon as it starts; `undefined` leaves it going. */
  auto = () => 'success';
  /** Whether messages reach runs at once, or stay on their way. */
  delivers = true;
  wakeAt = Infinity;
  ids = 0;

  constructor(now, options, setUp = {}) {
    this.now = typeof now === 'string' ? at(now) : now;
    this.options = options;
    this.ledger = createLedger(deploymentOf(options, this.now));
    Object.assign(this, setUp).settle();
  }

  tell(event) {
    const answer = apply(this.ledger, event, this.now);
    this.settle();
    return answer;
  }

  settle() {
    let polled = false;
    for (;;) {
      const { commands, wakeAt } = decide(this.ledger, this.now);
      this.wakeAt = wakeAt;
      this.afterTurn?.();
      if (commands.length === 0) break;
      polled = commands.every(({ type }) => type === 'inspect' || (type === 'check_schedule' && this.paused));
      for (const command of commands) this.carryOut(command);
    }
    // As through continue-as-new. Most wakings only poll, and what they leave goes through with the next change.
    if (!polled) this.ledger = unpackLedger(JSON.parse(JSON.stringify(packLedger(this.ledger))));
  }

  carryOut(command) {
    const hear = (news) => apply(this.ledger, news, this.now);
    if (command.type === 'check_schedule') {
      const status = { paused: this.paused, dropped: this.scheduler?.skipped ?? 0, missed: this.missed };
      hear({ type: 'schedule_checked', status });
    } else if (command.type === 'read_requests') {
      const reading = this.scheduler?.read(command.after) ?? { recent: [], skipped: 0, open: false, changedAt: 0 };
      hear({ type: 'requests_read', reading });
    } else if (command.type === 'inspect') {
      hear({ type: 'inspected', ended: [] });
    } else if (command.type === 'start') {
      for (const pass of command.passes) {
        const { logicalDate: date, rerun } = pass.run;
        // As in Temporal, a pass that is open is not started a second time.
        if (this.open.get(date) !== rerun) this.passes.push(pass);
        this.open.set(date, rerun);
        hear({ type: 'started', results: [{ date, pass: rerun, result: 'started' }] });
        const outcome = this.auto(pass.run);
        if (outcome) hear(this.progress(date, { outcome }));
      }
    } else {
      this.sent.push(command);
      if (!this.delivers) return;
      if (command.date !== undefined) hear({ type: 'told', date: command.date });
      if (command.receipt) hear({ type: 'delivered', receipt: command.receipt });
      if (command.deliveries)
        hear({ type: 'delivered_many', receipts: command.deliveries.map(({ receipt }) => receipt) });
      if (command.type === 'cancel') hear(this.progress(command.date, { outcome: 'cancelled' }));
    }
  }

  progress(date, more) {
    const { pass, serial } = this.ledger.active.find(({ slot }) => slot.from === date);
    if (more?.outcome) this.open.delete(date);
    const progress = {
      logicalDate: date,
      pass,
      serial: serial + 1,
      rerun: pass,
      applied: 0,
      tasks: {},
      stalled: false,
    };
    return { type: 'progress', progress: { ...progress, ...more } };
  }

  report(date, more) {
    this.tell(this.progress(typeof date === 'string' ? at(date) : date, more));
  }

  /** Time passes with a worker running, so the keeper wakes whenever it asked to. */
  until(time) {
    const end = typeof time === 'string' ? at(time) : time;
    while (this.wakeAt <= end) this.jump(this.wakeAt);
    this.now = end;
  }

  /** Time passes with no worker. */
  jump(time) {
    this.now = typeof time === 'string' ? at(time) : time;
    this.settle();
  }

  deploy(changes) {
    this.options = { ...this.options, ...changes };
    this.tell({ type: 'deploy', deployment: deploymentOf(this.options, this.now) });
  }

  setPaused(paused) {
    this.paused = paused;
    this.tell({ type: 'nudge' });
  }

  /** The Schedule fires for `time`, now. */
  fire(time) {
    const cause = classifyFiring(this.ledger.dag.schedule, time, this.now);
    if (cause !== 'extra' && cause !== 'future') this.tell({ type: 'tick', cause, time });
    return cause;
  }

  backfill(dates, more = {}) {
    const backfillId = `b${++this.ids}`;
    this.tell({ type: 'backfill', backfillId, dates, reprocess: 'none', reverse: false, ...more });
    return backfillId;
  }

  trigger(date, params) {
    return this.tell({ type: 'trigger', date: date && at(date), moment: this.now, params }).date;
  }

  /** The intervals of the passes so far, as `start..end`. */
  get ran() {
    return this.passes.map(({ run: { interval } }) => `${short(interval.start)}..${short(interval.end)}`);
  }

  get days() {
    return this.passes.map(({ run }) => short(run.logicalDate).slice(0, 10));
  }

  get active() {
    return this.ledger.active.map(({ slot }) => short(slot.from).slice(0, 10));
  }

  get runs() {
    return [...dateEntriesOf(this.ledger, runsIn(this.ledger, ALL_DATES))].map((slot) => summaryOf(this.ledger, slot));
  }

  get gaps() {
    const unmet = finished(this.ledger, this.now).filter(({ run }) => run?.outcome !== 'success');
    return [...dateEntriesOf(this.ledger, unmet)].map(({ from, to }) => `${short(from)}..${short(to)}`);
  }

  watch({ runId, ...change }) {
    this.tell({ type: 'watches', runId, changes: [change] });
  }

  get releases() {
    const many = this.commands('release_many').flatMap(({ deliveries }) => deliveries);
    return [...this.commands('release'), ...many].flatMap(({ releases }) => releases);
  }

  get alerts() {
    return this.commands('alert').map(({ request }) => request.alert);
  }

  commands(type) {
    return this.sent.filter((command) => command.type === type);
  }
}

export const hold = { auto: () => undefined };
