import { expect, test } from 'vitest';
import { poolId } from '../../../src/protocol/names.js';
import { day, stage } from '../../client/stage.js';
import { testServer } from '../../support/server.js';
import { temporalOf } from '../../support/temporal.js';

const SLOTS = 4;
const TASKS = { north: 200, south: 150, west: 150 };
const TOTAL = 500;
/** So that the runs, too, continue as new while they hold slots and wait for them. */
const LONG_HISTORY = 600;

// Without a rate, runs hand their slots on, and the pool hears too little to continue as new.
test.for([undefined, '1000/s'])(
  '500 tasks of 3 DAGs on 2 workers keep a pool of 4 full, and never overfull, at the rate %s',
  { timeout: 400_000 },
  async (rate) => {
    const server = await testServer({ dynamicConfig: { 'limit.historyCount.suggestContinueAsNew': LONG_HISTORY } });
    // No task ends until it has seen the pool full, so a slot that stayed empty would stop them all.
    // The first 40 leave one by one, each once the slot before has been filled again. The rest leave in fours.
    const { project, client, deploy } = await stage(
      server,
      `import { appendFileSync, readFileSync } from 'node:fs';
    import { setTimeout as sleep } from 'node:timers/promises';
    const file = new URL('../arrivals', import.meta.url);
    const arrivals = () => readFileSync(file, 'utf8').split('\\n').slice(0, -1);
    const pool = t.pool('warehouse', ${SLOTS}, ${JSON.stringify({ rate })});
    async function run({ dagId, index, signal }) {
      const name = dagId + index;
      record({ name, change: 1, worker: process.ppid });
      appendFileSync(file, name + '\\n');
      const place = arrivals().indexOf(name);
      const full = (place < 40 ? place : place - (place % ${SLOTS})) + ${SLOTS};
      while (arrivals().length < full) await sleep(5, undefined, { signal });
      record({ name, change: -1 });
    }
    export default Object.entries(${JSON.stringify(TASKS)}).map(([id, length]) =>
      dag({ id, ...january, tasks: [task({ id: 'query', pool, inputs: { n: t.each(Array(length).fill(0)) }, run })] }));`,
    );
    // Neither worker can fill the pool alone.
    const worker = () => project.worker(['--concurrency', String(SLOTS - 1)]);
    const [temporal] = await Promise.all([temporalOf(project), deploy(), worker(), worker()]);

    const dagIds = Object.keys(TASKS);
    await Promise.all(dagIds.map((dagId) => client.trigger(dagId, { date: day(1) })));
    const runs = await Promise.all(dagIds.map((dagId) => client.wait(dagId, day(1))));
    expect(runs.map(({ state }) => state)).toEqual(['success', 'success', 'success']);

    const records = project.records();
    const starts = records.filter(({ change }) => change > 0);
    let atOnce = 0;
    expect(Math.max(...records.map(({ change }) => (atOnce += change)))).toBe(SLOTS);
    expect([starts.length, new Set(starts.map(({ name }) => name)).size]).toEqual([TOTAL, TOTAL]);
    expect(new Set(starts.map(({ worker }) => worker)).size).toBe(2);
    await expect.poll(() => client.pools()).toMatchObject([{ slots: SLOTS, holders: [], waiting: 0 }]);

    for (const workflowId of [...(rate ? [poolId(project.name, 'warehouse')] : []), runs[0].runId]) {
      const lengths = (await temporal.histories(workflowId)).map((events) => events.length);
      expect(lengths.length).toBeGreaterThan(1);
      expect(Math.max(...lengths)).toBeLessThan(2 * LONG_HISTORY);
    }
  },
);
