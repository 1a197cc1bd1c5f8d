import { describe, expect, test } from 'vitest';
import { takeSignal, takeWaiting } from '../../src/core/keeper/inbox.js';
import { parseMessage } from '../../src/protocol/messages.js';
import { FORMAT, NewerFormat } from '../../src/protocol/release.js';
import { daily, deploymentOf, World as KeeperWorld } from '../core/keeper/world.js';
import { randomDags } from '../testing/system/dags.js';
import { World } from '../testing/system/world.js';
import { mutate } from './mutate.js';

test.each([
  ['keeper', 'watch', undefined, 'The keeper dropped a signal "watch": its argument must be an object.'],
  ['run', 'orders', { orders: [{ type: 'track', seq: 1 }] }, /"orders.0.tasks" must be a list/],
  ['pool', 'resize', '4', /its argument must be a number/],
  ['asset', 'toString', {}, /"toString": it takes none of that name/],
] as const)('a %s drops %s with %j, and says why', (to, name, payload, fault) => {
  expect(parseMessage(to, { name, payload })).toEqual({ fault: expect.stringMatching(fault) });
});

test('a message keeps only the fields that it should have', () => {
  const grant = { pool: 'p', slots: 1, chain: 'c', tokens: [1] };
  const message = parseMessage('run', { name: 'granted', payload: { ...grant, type: 'cancelled' } });
  expect(message).toEqual({ name: 'granted', payload: grant });
});

describe('a keeper refuses, warns and changes nothing else', () => {
  const { plan, ...deployment } = deploymentOf(daily, Date.parse('2024-01-11'));
  const deploy = (changes) => ({ type: 'deploy', deployment: { ...deployment, plan: { ...plan, ...changes } } });

  test.each([
    { request: { type: 'repaint' }, cause: /no request of the kind "repaint".*upgrade every worker/ },
    { request: { type: 'cancel', date: 'yesterday' }, cause: /"date" must be a number/ },
    { request: undefined, cause: /malformed request/ },
    { request: deploy({ id: 'other' }), cause: /another DAG/ },
    { request: deploy({ schedule: { ...plan.schedule, cron: 'never' } }), cause: /cannot use/ },
    { request: deploy({ tasks: [{ id: 't', parents: [0] }] }), cause: /fit together/ },
  ])('$cause', ({ request, cause }) => {
    const { ledger, now } = new KeeperWorld('2024-01-10', daily);
    const [before, copy] = [structuredClone(ledger), structuredClone(ledger)];
    const keeper = { ledger, deployment: undefined, answers: new Map() };
    const signal = { name: 'request', payload: { format: FORMAT, id: 'r', request } };
    takeSignal(keeper, signal, now);
    takeWaiting(copy, [signal], now);
    expect(keeper.answers.get('r').refused).toMatch(cause);
    expect(ledger).toEqual({ ...before, warnings: [{ message: expect.stringMatching(cause), at: now }] });
    expect(copy).toEqual(ledger);
  });
});

test('no damaged signal makes a keeper, run, pool or asset throw', async () => {
  let [sent, dropped] = [0, 0];
  for (let seed = 1; seed <= Number(process.env.FUZZ_SEEDS ?? 100); seed++) {
    const world = new World({ seed, dags: await randomDags(seed) });
    const { system, random, log } = world;
    const step = (count: number) => {
      while (count-- > 0) system.clock.step();
    };
    step(random.between(50, 300));
    // People would list every date of a Plan that starts in the far past.
    world.phase = 'calm';
    const real = log.flatMap(({ event }) => (event.type === 'signalled' ? event : []));
    for (let round = 0; round < 40 && real.length > 0; round++) {
      const { id, signal } = random.pick(real);
      const fresh = signal.name === 'request' ? { ...(signal.payload as object), id: `${round}` } : signal.payload;
      const damaged = { name: signal.name, payload: mutate(random, fresh) };
      system.ifOpen(id)?.accept(damaged);
      sent++;
      try {
        step(5);
      } catch (error) {
        // A run leaves a newer Plan to a newer worker.
        if (error instanceof NewerFormat) break;
        throw new Error(`Seed ${seed}, after ${JSON.stringify(damaged)}`, { cause: error });
      }
    }
    dropped += log.filter(({ event }) => event.type === 'signal_unreadable').length;
  }
  expect(dropped / sent).toBeGreaterThan(0.1);
  expect(dropped / sent).toBeLessThan(0.9);
});
