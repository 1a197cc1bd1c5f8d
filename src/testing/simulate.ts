import { planOf } from '../define/compile/compile.js';
import { checkParams } from '../define/compile/params.js';
import { TempodagError } from '../base/errors.js';
import { FORMAT } from '../protocol/release.js';
import { RUN_REASONS, type RunReport } from '../protocol/report.js';
import type { RunStart } from '../protocol/run.js';
import type { Dag } from '../define/spec/dag.js';
import { pickRun } from '../timetable/pick.js';
import { checkOptions, type SimulateOptions } from './options.js';
import { Simulation } from './simulation.js';
import { runOfEvents } from '../core/keeper/index.js';

/**
 * Runs a DAG in this process, on the engine of real runs, with no server. The clock is virtual: it starts when the run
 * becomes eligible, and jumps over retry delays and waits. Pools set no limit, and `isolate` has no effect.
 *
 * A failed run is a result. It throws only for bad input, and for a wait that would never end.
 */
export async function simulate(dag: Dag, options: SimulateOptions = {}): Promise<RunReport> {
  checkOptions(
    options,
    ['date', 'params', 'mocks', 'secrets', 'assetEvents', 'previous', 'reason', 'onAlert', 'onLog'],
    'simulate()',
  );
  const { date = 'latest', params, assetEvents, reason } = options;
  if (reason !== undefined && !RUN_REASONS.includes(reason))
    throw new TempodagError('bad_input', `options.reason is "${reason}". Give one of ${RUN_REASONS.join(', ')}.`);
  const plan = await planOf(dag);
  const named = plan.tasks.flatMap(({ previous = [] }) => previous.map(({ task }) => task));
  const stray = Object.keys(options.previous ?? {}).find((task) => !named.includes(task));
  if (stray !== undefined)
    throw new TempodagError(
      'not_found',
      `No previous() of DAG "${plan.id}" names the task "${stray}". Give options.previous by the ids of such tasks.`,
    );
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
    run: { dagId: plan.id, logicalDate, interval, timezone: plan.timezone, kind, rerun: 0, reason },
    params,
    assetEvents,
    tracked: [],
    orders: [],
  };
  return new Simulation(dag, start, Math.max(logicalDate, interval.end) + plan.delay, options).drive();
}
