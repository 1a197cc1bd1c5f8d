// Random DAGs. Compiling costs more than a whole world, so graphs and timings are compiled once and then combined.
import { planOf } from '../../../src/define/compile/compile.js';
import { approval, asset, dag, each, onAssets, pool, sensor, task, waitFor, workflow } from '../../../src/index.js';
import type { Plan } from '../../../src/protocol/plan.js';
import type { PoolSize } from '../../../src/protocol/pool.js';
import { Random } from './random.js';
import { FREQUENT, SECOND, type Timing, TIMINGS } from './timings.js';

/** `follower` waits for `source`, and `consumer` starts on the asset that `source` produces. */
type Role = 'source' | 'follower' | 'consumer' | 'adhoc';

export const ASSETS = { produced: 'orders', outside: 'rates' };
const GRAPHS_PER_ROLE = 150;

/** A DAG, and what a deploy may change it to. */
export interface Versions {
  plan: Plan;
  edits: Plan[];
  /** Its ticks, unless an edit changes them. */
  timing?: Timing;
  changesSchedule: boolean;
}

const run = () => {};
const shared = pool('shared', 1);
const RULES = ['all_done', 'one_success', 'none_failed', 'one_failed'] as const;

function randomTask(random: Random, role: Role, earlier) {
  const id = `t${earlier.length}`;
  const parents = earlier.filter(() => random.chance(0.6));
  const rule = parents.length > 0 ? random.maybe(0.15, random.pick(RULES)) : undefined;
  const isScheduled = role === 'source' || role === 'follower';
  const timeout = random.maybe(0.3, '40s');
  if (role === 'follower' && (earlier.length === 0 || random.chance(0.1))) {
    return waitFor({ id, dag: 'source', task: random.maybe(0.5, 't0'), after: parents, timeout });
  }
  if (random.chance(0.12)) {
    const asking = earlier.length % 2 === 1 && { message: () => '', onWaiting: () => {} };
    return approval({ id, after: parents, timeout, ...asking });
  }

  const options = {
    id,
    run,
    rule,
    inputs: Object.fromEntries(parents.map((parent) => [parent.id, parent])),
    retries: random.pick([0, 0, 1, 2]),
    retryDelay: random.pick(['0s', '3s']),
    pool: random.maybe(0.3, shared),
    priority: random.pick([0, 0, 1]),
    dependsOnPast: isScheduled && random.chance(0.15),
    produces: role === 'source' && random.chance(0.5) ? [asset(ASSETS.produced)] : [],
    allowFailure: random.chance(0.05),
  };
  if (random.chance(0.1)) return sensor({ ...options, every: '2s', timeout });
  if (parents.length > 0 && random.chance(0.25)) return task({ ...options, rule: undefined, teardown: true });
  const call = { run: undefined, type: 'other', taskQueue: 'other', timeout: timeout && '8s' };
  const define = (more) =>
    options.priority && options.retryDelay === '0s' ? workflow({ ...more, ...call }) : task(more);
  if (!random.chance(0.25)) return define({ ...options, onFailure: random.maybe(0.1, run) });
  // Every task returns a list, so any parent that runs code can be mapped over.
  const list = parents.find(({ kind }) => kind === 'task');
  const maxParallel = earlier.length % 2 || undefined;
  const inputs = list ? { ...options.inputs, [list.id]: each(list) } : { ...options.inputs, item: each([1, 2]) };
  const batch = random.maybe(0.3, 2);
  return (batch ? task : define)({ ...options, rule: undefined, inputs, batch, maxParallel });
}

function compileGraph(role: Role, number: number): Promise<Plan> {
  const random = new Random(number * 31 + role.length);
  const tasks = [];
  for (let count = random.pick([1, 2, 2, 3, 4]); count > 0; count--) tasks.push(randomTask(random, role, tasks));
  // Every fourth graph is a line.
  if (number % 4 === 0 && role !== 'follower') tasks.splice(0, Infinity, task({ id: 't0', run }));
  for (let count = number % 4 === 0 ? 3 : 0; count > 0; count--) {
    const parent = tasks.at(-1);
    tasks.push(
      task({ id: `t${tasks.length}`, inputs: { [parent.id]: parent }, retries: count % 2, retryDelay: '0s', run }),
    );
  }
  const assets = random.pick([[ASSETS.produced], Object.values(ASSETS)]).map((name) => asset(name));
  const schedules = { consumer: onAssets(assets, { when: random.pick(['all', 'any'] as const) }), adhoc: undefined };
  const timing = role in schedules ? { schedule: schedules[role] } : { schedule: '@daily', start: '2024-01-01' };
  return planOf(dag({ id: role, tasks, ...timing, onFailure: random.maybe(0.2, run) }));
}

async function compileTiming({ ticks, ...options }: Timing) {
  const start = new Date(ticks[0]);
  const plan = await planOf(dag({ id: 'timing', tasks: [task({ id: 'task', run })], ...options, start }));
  return { schedule: plan.schedule, timezone: plan.timezone, start: plan.start };
}

const compiled = new Map();
function once<Value>(key: unknown, compile: () => Promise<Value>): Promise<Value> {
  if (!compiled.has(key)) compiled.set(key, compile());
  return compiled.get(key);
}

const timingOf = (timing: Timing) => once(timing, () => compileTiming(timing));

async function randomGraph(random: Random, role: Role, size: PoolSize) {
  const number = random.between(1, GRAPHS_PER_ROLE);
  const plan = await once(role + number, () => compileGraph(role, number));
  return { ...plan, pools: plan.pools.map(({ name }) => ({ name, ...size })) };
}

const randomLimits = (random: Random) => ({
  maxActiveRuns: random.pick([1, 1, 2, 3]),
  maxParallel: random.maybe(0.3, random.between(1, 2)),
  timeout: random.maybe(0.1, 30 * SECOND),
});

async function randomVersions(random: Random, role: Role, size: PoolSize, timing?: Timing): Promise<Versions> {
  const scheduling = timing && {
    ...(await timingOf(timing)),
    catchup: random.chance(0.6),
    delay: random.pick([0, 0, 4 * SECOND]),
  };
  const plan = { ...(await randomGraph(random, role, size)), ...scheduling, ...randomLimits(random), version: 'v0' };
  const { tasks, policies, pools } = await randomGraph(random, role, size);
  const changes: Partial<Plan>[] = [randomLimits(random), { tasks, policies, pools }];
  const changesSchedule = FREQUENT.includes(timing) && random.chance(0.4);
  if (changesSchedule) {
    const { schedule, timezone } = await timingOf(random.pick(FREQUENT));
    changes.push({ schedule, timezone });
  }
  return {
    plan,
    timing,
    changesSchedule,
    edits: changes.map((change, index) => ({ ...plan, ...change, version: `v${index + 1}` })),
  };
}

const SYSTEMS: Role[][] = [
  ['source'],
  ['source'],
  ['source', 'follower'],
  ['source', 'follower'],
  ['source', 'consumer'],
  ['source', 'adhoc'],
  ['source', 'follower', 'consumer'],
];

export async function randomDags(seed: number): Promise<Versions[]> {
  const random = new Random(~seed);
  const rate = seed % 3 === 0 ? { count: 2, per: 5 * SECOND } : undefined;
  const size = { slots: random.between(1, 2), rate };
  const source = random.pick(TIMINGS);
  const timings = { source, follower: random.chance(0.7) ? source : random.pick(FREQUENT) };
  const dags = [];
  for (const role of random.pick(SYSTEMS)) dags.push(await randomVersions(random, role, size, timings[role]));
  return dags;
}
