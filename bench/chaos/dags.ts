// The DAG file of the chaos project. Every execution writes down its start and its end, and returns an id of its own,
// so that a result in Temporal's history names the execution that made it. `scenario.ts` says what to expect of these.
import { createHash, randomUUID } from 'node:crypto';
import { appendFileSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { asset, type Context, dag, each, onAssets, pool, sensor, task, waitFor } from 'tempodag';

const file = (name: string) => new URL(`../${name}`, import.meta.url);
const { seed, start, end } = JSON.parse(readFileSync(file('settings.json'), 'utf8'));

function begin({ runId, taskId, index, attempt, assetEvents }: Context<unknown>) {
  const id = randomUUID();
  const write = (fields: object) => appendFileSync(file('journal.jsonl'), JSON.stringify({ id, ...fields }) + '\n');
  const { pid, ppid: worker } = process;
  const consumed = assetEvents.map(({ producer }) => producer?.runId);
  write({ runId, task: taskId, index, attempt, consumed, pid, worker, startedAt: Date.now() });
  return { id, end: () => write({ endedAt: Date.now() }) };
}

/** Takes from 50 to 560 ms. */
const work = (context: Context<unknown>) => workFor(context, (chance) => 50 + 2 * chance);
/** Most are quick enough to share an activity, and one in eight outlasts it. */
const quickWork = (context: Context<unknown>) => workFor(context, (chance) => (chance < 32 ? 300 : chance / 8));

/** It ignores its signal, as much real code does. */
async function workFor(context: Context<unknown>, duration: (chance: number) => number): Promise<string> {
  const execution = begin(context);
  const [chance] = createHash('sha256').update(`${seed}/${context.idempotencyKey}`).digest();
  await sleep(duration(chance!));
  execution.end();
  return execution.id;
}

async function workAtSecondAttempt(context: Context<unknown>): Promise<string> {
  const id = await work(context);
  if (context.attempt === 1) throw new Error(id);
  return id;
}

/** Days land as faults are dealt, which spreads the work over all of them on a machine of any speed. */
const landed = sensor({
  id: 'landed',
  every: '2s',
  timeout: '1 day',
  run(context) {
    if (context.logicalDate.toISODate() > readFileSync(file('landed.txt'), 'utf8')) return false;
    const execution = begin(context);
    execution.end();
    return execution.id;
  },
});

const listOf = (length: number) =>
  task({ id: 'list', after: [landed], run: async (context) => Array<string>(length).fill(await work(context)) });

const warehouse = pool('warehouse', 4);
const totals = asset('totals');
const daily = { schedule: '@daily', start, end, maxActiveRuns: 6 };
const retry = { retries: 1, retryDelay: '1s', run: workAtSecondAttempt };

const price = task({ id: 'price', inputs: { order: each(listOf(3)) }, pool: warehouse, run: work });
const store = task({ id: 'store', inputs: { price: each(price) }, run: work });
const total = task({ id: 'total', inputs: { stored: store }, produces: [totals], run: work });
export const orders = dag({ id: 'orders', ...daily, catchup: true, tasks: [total] });

const parse = task({ id: 'parse', inputs: { event: each(listOf(10)) }, batch: 5, run: work });
const load = task({ id: 'load', inputs: { parsed: parse }, pool: warehouse, ...retry });
let step = task({ id: 'step0', after: [landed], run: quickWork });
for (let index = 1; index < 12; index++) step = task({ id: `step${index}`, inputs: { step }, run: quickWork });
export const events = dag({ id: 'events', ...daily, tasks: [load, step] });

const sources = [
  waitFor({ dag: 'orders', timeout: '1 day' }),
  waitFor({ dag: 'events', task: 'load', timeout: '1 day' }),
];
const draw = task({ id: 'draw', after: sources, isolate: true, run: work });
const publish = task({ id: 'publish', inputs: { drawn: draw }, dependsOnPast: true, ...retry });
export const report = dag({ id: 'report', ...daily, catchup: true, tasks: [publish] });

const count = task({ id: 'count', run: work });
export const audit = dag({ id: 'audit', schedule: onAssets([totals]), maxActiveRuns: 1, tasks: [count] });
