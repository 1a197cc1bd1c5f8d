// Random systems of DAGs that wait for each other, with diamonds, windows, cursors and mixed zones.
import { z } from 'zod';
import { planOf } from '../../../src/define/compile/compile.js';
import { approval, at, dag, every, previous, task, waitFor } from '../../../src/index.js';
import type { Plan } from '../../../src/protocol/plan.js';
import { Random } from '../system/random.js';

export const HOUR = 3_600_000;
/** Clocks in New York go forward 7 hours later. */
export const START = Date.parse('2024-03-10T00:00Z');
export const END = START + 12 * HOUR;

const TIMINGS = [
  { schedule: '@hourly', timezone: 'UTC' },
  { schedule: '0 */2 * * *', timezone: 'America/New_York' },
  { schedule: '0 */3 * * *', timezone: 'Asia/Kathmandu' },
  { schedule: every('90m'), timezone: 'UTC' },
  { schedule: '0 */4 * * *', timezone: 'Europe/Berlin' },
  { schedule: at('20 */3 * * *'), timezone: 'UTC' },
];
const SYSTEMS = 120;
const run = () => {};

function randomDag(random: Random, id: string, earlier: string[]) {
  const upstream =
    earlier.length > 0
      ? earlier.filter((other, position) => (position === earlier.length - 1 ? random.chance(0.8) : random.chance(0.5)))
      : [];
  const waits = upstream.map((other) =>
    waitFor({
      id: `wait_${other}`,
      // As a list, it needs only the time between that DAG's start and end.
      dag: [other],
      task: random.pick([undefined, undefined, 'load', 'sum']),
      lookback: random.maybe(0.3, random.pick(['1h', '3h'])),
      onChange: random.maybe(0.08, 'flag'),
    }),
  );
  const [first, second] = [
    waits.filter((_, position) => position % 2 === 0),
    waits.filter((_, position) => position % 2 === 1),
  ];
  const load = task({ id: 'load', after: first, run });
  const gate = random.chance(0.15) ? [approval({ id: 'gate', after: [load] })] : [];
  const cursor = random.chance(0.15)
    ? { last: previous(z.number(), { onChange: random.pick(['rerun', 'flag']) }) }
    : {};
  const sum = task({ id: 'sum', after: [load, ...second, ...gate], inputs: cursor, run });
  const timing = random.pick(earlier.length === 0 ? TIMINGS.slice(0, 2) : TIMINGS);
  const bounds = { start: new Date(START), end: new Date(END - 1) };
  const intervalsPerRun = timing.schedule.kind === 'at' || cursor.last ? 1 : random.pick([1, 1, 3, 5]);
  return dag({
    id,
    intervalsPerRun,
    ...timing,
    ...bounds,
    catchup: true,
    maxActiveRuns: random.pick([1, 2, 4]),
    tasks: [sum],
    onWarning: run,
  });
}

const compiled = new Map<number, Promise<Plan[]>>();

/** Upstream DAGs come first. Compiling costs more than a whole world, so seeds share systems. */
export function randomSystem(seed: number): Promise<Plan[]> {
  const number = seed % SYSTEMS;
  if (!compiled.has(number)) {
    const random = new Random(~number);
    const ids = ['a', 'b', 'c', 'd', 'e'].slice(0, random.between(2, 5));
    compiled.set(number, Promise.all(ids.map((id, position) => planOf(randomDag(random, id, ids.slice(0, position))))));
  }
  return compiled.get(number);
}
