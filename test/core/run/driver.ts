import { planOf } from '../../../src/define/compile/compile.js';
import * as engine from '../../../src/core/run/run.js';
import { PHASE_FIELDS } from '../../../src/core/run/state.js';
import { answer } from '../../../src/core/run/questions.js';
import { dag, task } from '../../../src/index.js';
import { FORMAT } from '../../../src/protocol/release.js';
import { memoryStore } from '../../../src/store/memory-store.js';
import { resolveInput } from '../../../src/store/values.js';

const ANY_PHASE = [...new Set(Object.values(PHASE_FIELDS).flat())];

/** State changes in place, where the compiler cannot see that an instance still fits its type. */
function checkPhases(record) {
  for (const instance of [record, ...(record.items?.slice(0, 20) ?? [])]) {
    const stray = ANY_PHASE.find(
      (field) => instance[field] !== undefined && !PHASE_FIELDS[instance.state].includes(field),
    );
    if (stray) throw new Error(`An instance that is ${instance.state} has ${stray}.`);
  }
}

export const DAY = Date.UTC(2024, 9, 1);
export const T0 = DAY + 86_400_000;
export const identity = (dagId, rerun = 0) => ({
  dagId,
  logicalDate: DAY,
  interval: { start: DAY, end: T0 },
  timezone: 'UTC',
  kind: 'manual',
  rerun,
});

/** A task whose code never runs: the driver says how it ends. */
export const step = (id, options = {}) => task({ id, run: () => {}, ...options });
export const plan = (tasks, options = {}) => planOf(dag({ id: 'demo', tasks, ...options }));

export const ok = (json) => ({ state: 'success', output: { json } });
export const fails = (message = 'boom', retryable = true) => ({
  state: 'failed',
  error: { name: 'Error', message, stack: `Error: ${message}\n    at run` },
  retryable,
});
export const skips = { state: 'skipped', reason: 'nothing to do' };
export const notYet = { state: 'not_yet' };

export const selection = (tasks, more = {}) => ({ tasks, failed: false, descendants: true, ancestors: false, ...more });
export const decision = { action: 'marked', by: 'ops', at: '2024-10-02T01:00:00.000Z' };
export const mark = (tasks, as) => ({ type: 'mark', tasks, as, decision });

const throughJson = (value) => JSON.parse(JSON.stringify(value));
export const valueOf = (input) => resolveInput(memoryStore(), input);

function namesIn({ request }) {
  if (request.type !== 'attempt') return [request.type === 'keys' ? `${request.taskId}:keys` : request.callback.name];
  return request.instances.map(({ item }) => (item ? `${request.taskId}[${item.key}]` : request.taskId));
}

/** Drives the engine by hand, on a virtual clock. */
export class Driver {
  now;
  flight = new Map();
  /** Every request and command so far, and the name of each instance in the order of its start. */
  requests = [];
  commands = [];
  started = [];
  seq = 0;
  run;

  constructor(plan, start = {}, earlier = undefined, now = T0) {
    this.now = now;
    const defaults = { format: FORMAT, project: 'shop', plan, run: identity(plan.id), tracked: [], orders: [] };
    this.run = engine.startRun(throughJson({ ...defaults, ...start }), earlier, this.now);
    this.pump();
  }

  pump() {
    for (let work; (work = engine.nextWork(this.run, this.now));) {
      this.flight.set(work.id, work);
      this.requests.push(work.request);
      for (const name of namesIn(work)) this.started.push(name);
    }
    for (const command of engine.takeCommands(this.run)) this.commands.push(command);
    return this;
  }

  apply(event) {
    engine.apply(this.run, event, this.now);
    this.pump();
    if (this.run.nodes.length < 100) this.run.pass.tasks.forEach(checkPhases);
    return this;
  }

  get running() {
    return [...this.flight.values()].flatMap(namesIn);
  }

  work(name) {
    const work = [...this.flight.values()].find((one) => namesIn(one).includes(name));
    if (!work) throw new Error(`${name} is not running, but ${this.running.join(', ') || 'nothing'} is`);
    return work;
  }

  settle(work, settlement) {
    this.flight.delete(work.id);
    const { result } = settlement;
    if (result?.outcomes) settlement = { ...settlement, result: { version: this.run.pass.plan.version, ...result } };
    return this.apply({ type: 'settled', id: work.id, ...settlement });
  }

  timed = (outcome) => ({ startedAt: this.now, endedAt: this.now, ...outcome });

  /** Ends the activity that holds `name`, with one outcome for each of its instances. */
  end(name, ...outcomes) {
    return this.settle(this.work(name), { result: { outcomes: (outcomes[0] ? outcomes : [ok()]).map(this.timed) } });
  }

  stop(name, stopped, ...outcomes) {
    return this.settle(this.work(name), { stopped, result: { outcomes: outcomes.map(this.timed) } });
  }

  /** Moves the clock to the next wake-up, and gives how far that was. */
  sleep() {
    const slept = engine.nextWake(this.run) - this.now;
    this.now += slept;
    this.apply({ type: 'woke' });
    return slept;
  }

  /** Settles one piece of work. `does` holds, by item or task, an outcome or a function of the instance for one. */
  perform(work, does) {
    const { request } = work;
    if (request.type === 'callback') return this.settle(work, {});
    if (request.type === 'keys') return this.settle(work, { result: { keys: request.list.json.map(String) } });
    const names = namesIn(work);
    const outcomes = request.instances.map((instance, position) => {
      const name = [names[position], request.taskId].find((key) => Object.hasOwn(does, key));
      const script = name === undefined ? ok() : does[name];
      return this.timed(typeof script === 'function' ? script(instance, request) : script);
    });
    return this.settle(work, { result: { outcomes } });
  }

  /** Goes on until the run is over or waits for something other than time. `pick` chooses what ends next. */
  finish(does = {}, pick = undefined) {
    while (!engine.isOver(this.run)) {
      const works = this.flight.values();
      if (this.flight.size > 0) this.perform(pick ? pick([...works]) : works.next().value, does);
      else if (engine.nextWake(this.run) === undefined) break;
      else this.sleep();
    }
    return this;
  }

  /** As continue-as-new does. */
  renew() {
    this.run = engine.resumeRun(this.record, this.now);
    return this.pump();
  }

  order(order, plan = undefined) {
    return this.apply({ type: 'orders', orders: [{ seq: ++this.seq, ...order }], plan });
  }

  /** A rerun in place. */
  rerun(tasks, more = {}, plan = undefined) {
    return this.order({ type: 'rerun', rerun: this.report().rerun + 1, selection: selection(tasks, more) }, plan);
  }

  /** A new pass on this one's results. */
  nextPass(order, plan = this.run.pass.plan) {
    const rerun = this.report().rerun + (order.type === 'rerun' ? 1 : 0);
    return new Driver(plan, { run: identity(plan.id, rerun), orders: [{ seq: 1, rerun, ...order }] }, this.record);
  }

  again = (tasks, more = {}, plan = undefined) =>
    this.nextPass({ type: 'rerun', selection: selection(tasks, more) }, plan);

  get record() {
    return throughJson(engine.recordOf(this.run));
  }

  report = (options = {}) => engine.reportOf(this.run, options);

  get states() {
    return Object.fromEntries(Object.entries(this.report({ detail: 'brief' }).tasks).map(([id, t]) => [id, t.state]));
  }

  sent = (type) => this.commands.filter((command) => command.type === type);

  get alerts() {
    return this.requests.filter(({ type }) => type === 'callback').map(({ alert }) => alert);
  }

  /** By default, workers have taken up all that was sent. */
  ask(topic, detail = undefined, started = Object.fromEntries([...this.flight.keys()].map((id) => [id, this.now]))) {
    const reply = answer(this.run, { topic, detail, started });
    return 'answer' in reply ? reply.answer : reply;
  }
}

export const drive = async (tasks, options = {}, start = {}) => new Driver(await plan(tasks, options), start);
