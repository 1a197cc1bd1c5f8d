import { TempodagError } from '../base/errors.js';
import { ALL_DATES, finished, lastDateEntry, refuse } from '../core/keeper/index.js';
import { planOf } from '../define/compile/compile.js';
import { didYouMean, formatFault } from '../define/compile/fault.js';
import { checkSystem } from '../define/compile/system.js';
import type { Dag } from '../define/spec/dag.js';
import type { Plan } from '../protocol/plan.js';
import { checkOptions } from './options.js';
import { controlsOf, timeOf } from './system-controls.js';
import { SystemDriver } from './system-driver.js';
import type { SimulatedSystem, SimulateSystemOptions } from './system-options.js';

async function compileAll(dags: readonly Dag[], { mocks = {} }: SimulateSystemOptions): Promise<Plan[]> {
  if (!Array.isArray(dags) || dags.length === 0) refuse('simulateSystem() takes a list of one DAG or more.');
  const plans = await Promise.all(dags.map(planOf));
  const ids = plans.map(({ id }) => id);
  const twice = ids.find((id, position) => ids.indexOf(id) < position);
  if (twice !== undefined) refuse(`Two of the DAGs have the id "${twice}". List each once.`);
  const faults = checkSystem(plans);
  if (faults.length > 0) refuse(faults.map(formatFault).join('\n'));
  const stray = Object.keys(mocks).find((id) => !ids.includes(id));
  if (stray === undefined) return plans;
  const fix =
    didYouMean(stray, ids) ??
    `Give mocks by DAG and then by task, as in mocks: { ${ids[0]}: { ${plans[0]!.tasks[0]!.id}: ... } }.`;
  throw new TempodagError('not_found', `There is no DAG "${stray}" to mock. ${fix}`);
}

/**
 * Runs several DAGs in this process over a span of virtual time, on the engine of real runs, with their waits, assets,
 * pools and repairs. It resolves at the end of the span, to a system that a test can read, and rerun dates in.
 */
export async function simulateSystem(dags: readonly Dag[], options: SimulateSystemOptions): Promise<SimulatedSystem> {
  checkOptions(options, ['from', 'to', 'mocks', 'secrets', 'onAlert', 'onLog'], 'simulateSystem()');
  const { from, to } = options ?? {};
  if (from === undefined || to === undefined) refuse('simulateSystem() needs both `from` and `to`.');
  const plans = await compileAll(dags, options);
  const spans = plans.map((plan) => ({
    plan,
    from: timeOf(from, plan.timezone).from,
    to: timeOf(to, plan.timezone).to,
  }));
  if (spans.some((span) => span.from >= span.to)) refuse('`from` is after `to`. Swap them.');

  const driver = new SystemDriver(dags, options, Math.max(...spans.map((span) => span.from)));
  const { system } = driver;
  for (const { id: dagId, tasks } of plans) {
    const wait = tasks.find(({ id, waitFor }) => waitFor && driver.isMocked(dagId, id));
    if (wait)
      refuse(
        `"${wait.id}" really waits in a simulated system, and takes no mock. Mock the tasks of the DAG that it waits for.`,
      );
  }
  // In a zone where the span has begun already, nothing of it may be passed over.
  system.deploy(plans.map((plan) => ({ ...plan, catchup: true })));
  for (const { plan, from: begin } of spans) {
    const ledger = system.readLedger(plan.id)!;
    // A run with an empty interval has finished as it begins.
    const last = finished(ledger, begin, { ...ALL_DATES, to: begin }).at(-1);
    const dates = last ? [{ ...ALL_DATES, to: lastDateEntry(ledger, last).from + 1 }] : [];
    if (last)
      system.request(plan.id, {
        type: 'mark',
        dates,
        tasks: [],
        mark: { as: 'success', decision: driver.decision('marked') },
      });
  }
  await driver.runUntil(Math.max(...spans.map((span) => span.to + span.plan.delay)));
  await driver.settle();
  return controlsOf(driver);
}
