import { planOf } from '../compiler/compile.js';
import { checkParams } from '../compiler/params.js';
import { TempodagError } from '../errors.js';
import { runOfEvents } from '../ledger/assets.js';
import type { Json } from '../plan/json.js';
import { FORMAT } from '../protocol/release.js';
import type { Alert, AssetEvent, RunReport } from '../protocol/report.js';
import type { RunStart } from '../protocol/run.js';
import type { Dag } from '../spec/dag.js';
import { pickRun } from '../timetable/pick.js';
import type { Mock } from './mocks.js';
import { checkOptions } from './options.js';
import { Simulation } from './simulation.js';

export interface SimulateOptions {
  /** A logical date in the DAG's zone. Default `latest`: the latest finished interval, or now without a schedule. */
  date?: string | Date;
  params?: Json;
  /** Stand-ins by task id. Every other task really runs, and a `waitFor` succeeds at once. */
  mocks?: Record<string, Mock>;
  /** What tasks get as `assetEvents`. Under `onAssets` they also give the run its interval, and its default `date`. */
  assetEvents?: AssetEvent[];
  /** Told of each call of a callback. Functions are then called, but a `webhook` is never posted to. */
  onAlert?: (alert: Alert) => void;
  /** Receives what tasks write with `log`, and what their programs print. */
  onLog?: (taskId: string, text: string) => void;
}

/**
 * Runs a DAG in this process, on the engine of real runs, with no server. The clock is virtual: it starts when the run
 * becomes eligible, and jumps over retry delays and waits. Pools set no limit, and `isolate` has no effect.
 *
 * A failed run is a result. It throws only for bad input, and for a wait that would never end.
 */
export async function simulate(dag: Dag, options: SimulateOptions = {}): Promise<RunReport> {
  checkOptions(options, ['date', 'params', 'mocks', 'assetEvents', 'onAlert', 'onLog'], 'simulate()');
  const { date = 'latest', params, assetEvents } = options;
  const plan = await planOf(dag);
  const picked = pickRun(plan, date, Date.now());
  const ofEvents = plan.onAssets && assetEvents?.length ? runOfEvents(assetEvents) : undefined;
  const interval = ofEvents?.interval ?? picked;
  const logicalDate = (options.date === undefined ? ofEvents?.logicalDate : undefined) ?? picked.start;
  const kind = ofEvents ? 'asset' : 'manual';
  const faults = await checkParams(dag, params);
  if (faults.length > 0)
    throw new TempodagError('bad_input', `DAG "${plan.id}" refuses these params:\n${faults.join('\n')}`);

  const start: RunStart = {
    format: FORMAT,
    project: 'simulation',
    plan: { ...plan, policies: plan.policies.map(({ pool, ...policy }) => policy) },
    run: { dagId: plan.id, logicalDate, interval, timezone: plan.timezone, kind, rerun: 0 },
    params,
    assetEvents,
    tracked: [],
    orders: [],
  };
  return new Simulation(dag, start, Math.max(logicalDate, interval.end) + plan.delay, options).drive();
}
