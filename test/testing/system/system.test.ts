import { afterEach, describe, expect, test, vi } from 'vitest';
import * as asset from '../../../src/core/asset/asset.js';
import * as engine from '../../../src/core/run/run.js';
import * as rejoin from '../../../src/core/run/rejoin.js';
import * as keeper from '../../../src/core/keeper/keeper.js';
import * as pool from '../../../src/core/pool/pool.js';
import * as audit from '../../../src/core/pool/audit.js';
import { firstFailure } from '../first-failure.js';
import { play } from './play.js';
import { traceOf } from './trace.js';

test('every promise holds, and everything comes to rest', async () => {
  expect(await firstFailure(play, 500)).toBeUndefined();
});

test('a seed gives the same world again, whatever ran before it', async () => {
  const trace = async (seed) => traceOf((await play(seed)).world.log);
  const first = await trace(7);
  expect(await trace(8)).not.toEqual(first);
  expect(await trace(7)).toEqual(first);
});

/** Replaces a core's function for one test. The fault is given the real one, and then its arguments. */
function plant(module, name: string, fault) {
  const real = module[name];
  vi.spyOn(module, name).mockImplementation((...args) => fault(real, ...args));
}

describe('it catches a planted fault', () => {
  afterEach(() => vi.restoreAllMocks());

  /** One fault can break several promises, so this looks for the one that it is aimed at. */
  const expectCaught = async (cause: RegExp) => {
    const [first, ...trace] = (await firstFailure(play, 1000, cause))?.split('\n') ?? [];
    expect(first).toMatch(/^Seed \d+: /);
    expect(trace.length).toBeGreaterThan(1);
  };

  test('a lost release', async () => {
    plant(engine, 'apply', (apply, run, event, now) => event.type === 'released' || apply(run, event, now));
    await expectCaught(/never came to rest: \S+ is open/);
  });

  test('a slot that is never returned, when its run is terminated', async () => {
    plant(audit, 'isGone', () => false);
    await expectCaught(/never came to rest: .*has a slot out/);
  });

  test('a task that starts again after an outage, by a run that does not wait for its worker', async () => {
    plant(rejoin, 'waitForKept', () => 0);
    await expectCaught(/which its worker had kept/);
  });

  test('a workflow that is started twice, by a run that forgets what it returned when a worker is lost', async () => {
    plant(engine, 'apply', (apply, run, event, now) => {
      const job = event.type === 'settled' && event.stopped ? run.pass.jobs[event.id] : undefined;
      if (job) delete run.byId.get(job.taskId)?.record.returned;
      apply(run, event, now);
    });
    await expectCaught(/starts \S+ twice/);
  });

  test('a slot too many', async () => {
    plant(pool, 'grant', (grant, state, now) => grant({ ...state, slots: state.slots + 1 }, now));
    await expectCaught(/has \d tasks running/);
  });

  test('a start too many, by a pool that forgets the earlier ones', async () => {
    plant(pool, 'grant', (grant, state, now) => grant({ ...state, starts: [] }, now));
    await expectCaught(/started \d tasks within its span/);
  });

  test('a recorded task that runs again, after its run continues as new', async () => {
    plant(engine, 'runFromInput', (runFromInput, start, ...rest) => {
      if (start.continued?.tasks[0].output) start.continued.tasks[0] = { state: 'pending' };
      return runFromInput(start, ...rest);
    });
    await expectCaught(/again, which has a recorded result/);
  });

  test('a doubled interval, by a keeper that takes a failed date for one that is still owed', async () => {
    plant(keeper, 'decide', (decide, ledger, now) => {
      const failed = ledger.intervals.find(({ run }) => run?.outcome === 'failed' && run.rerun === 0 && !run.demand);
      if (failed) failed.run = { ...failed.run, demand: { scheduled: true } };
      return decide(ledger, now);
    });
    await expectCaught(/ran again, and nobody had asked for that/);
  });

  test('a lost asset event, by an asset that takes a delivery for made once it is sent', async () => {
    plant(asset, 'nextDeliveries', (nextDeliveries, state) => {
      const deliveries = nextDeliveries(state);
      for (const { receipt } of deliveries) asset.delivered(state, receipt, true);
      return deliveries;
    });
    await expectCaught(/consumer never ran on/);
  });
});
