// Sets the tasks' own records against Temporal's histories and the ledgers.
import { nameOf, type Evidence, type History, type Instance } from './evidence.js';

/** A task that has lost its process this often fails by design. No other failure is planned. */
const MAX_LOSSES = 3;

export interface Violation {
  kind: 'outcome' | 'order' | 'repeat' | 'asset' | 'slot' | 'place' | 'hang' | 'crash';
  message: string;
}

function groupBy<T>(values: T[], keyOf: (value: T) => string): (key: string) => T[] {
  const groups = new Map<string, T[]>();
  for (const value of values) groups.set(keyOf(value), [...(groups.get(keyOf(value)) ?? []), value]);
  return (key) => groups.get(key) ?? [];
}

const isOf = (dagId: string, runId: string) => runId.startsWith(`${dagId}/`);

const resultsIn = (histories: History[]) =>
  histories.flatMap(({ runId, activities }) =>
    activities.flatMap(({ task, closedAt, results }) =>
      results.map((result) => ({ runId, task, recordedAt: closedAt!, ...result })),
    ),
  );

function successesIn(histories: History[]) {
  const successes = resultsIn(histories).filter(({ state }) => state === 'success');
  const named = groupBy(successes, nameOf);
  return (instance: Instance) => named(nameOf(instance));
}

function mostLosses(histories: History[]): number {
  const lost = histories.flatMap(({ runId, activities }) =>
    activities.flatMap(({ task, lost }) => (lost ? nameOf({ runId, task, ...lost }) : [])),
  );
  return Math.max(0, ...lost.map((name) => lost.filter((other) => other === name).length));
}

/** Every run succeeds in exactly one pass, which is its last, and the ledger agrees. */
function* outcomes({ expected, histories, ledger, executions }: Evidence): Generator<string> {
  const historiesOf = groupBy(histories, ({ runId }) => runId);
  const entriesOf = groupBy(ledger, ({ runId }) => runId);
  for (const runId of new Set([...expected.runIds, ...[...ledger, ...histories].map((run) => run.runId)])) {
    if (!expected.runIds.includes(runId) && !isOf(expected.asset.consumer, runId)) yield `Nobody asked for ${runId}.`;
    const passes = historiesOf(runId).filter(({ status }) => status !== 'CONTINUED_AS_NEW');
    const statuses = passes.map(({ status }) => status).join(', ');
    if (!/^(FAILED, )*COMPLETED$/.test(statuses)) yield `Temporal has ${runId} as: ${statuses || 'never started'}.`;
    let since = 0;
    for (const pass of passes) {
      const own = historiesOf(runId).slice(since, (since = historiesOf(runId).indexOf(pass) + 1));
      if (pass.status === 'FAILED' && mostLosses(own) < MAX_LOSSES) {
        yield `${runId} failed, though no task lost its process ${MAX_LOSSES} times.`;
      }
    }
    const entries = entriesOf(runId).map(({ state, rerun }) => `${state} in pass ${rerun + 1}`);
    if (entries.join() !== `success in pass ${passes.length}`) {
      yield `The ledger has ${runId} as: ${entries.join(', ') || 'missing'}. Its passes number ${passes.length}.`;
    }
  }

  const successesOf = successesIn(histories);
  const ended = new Map(executions.filter(({ endedAt }) => endedAt !== undefined).map((one) => [one.id, nameOf(one)]));
  for (const instance of expected.instances) {
    const [success] = successesOf(instance);
    if (!success) yield `${nameOf(instance)} has no result.`;
    else if (ended.get(success.execution) !== nameOf(instance)) {
      yield `${nameOf(instance)} has a result that no finished execution of it gave.`;
    }
  }
}

/** A task starts only once its parents have ended, by their own account, and history has their results. */
function* order({ expected, executions, histories }: Evidence): Generator<string> {
  const executionsOf = groupBy(executions, nameOf);
  const successesOf = successesIn(histories);
  for (const instance of expected.instances) {
    for (const parent of instance.parents) {
      const [success] = successesOf(parent);
      const source = executionsOf(nameOf(parent)).find(({ id }) => id === success?.execution);
      const readyAt = Math.max(success?.recordedAt ?? Infinity, source?.endedAt ?? Infinity);
      if (executionsOf(nameOf(instance)).some(({ startedAt }) => startedAt < readyAt)) {
        yield `${nameOf(instance)} started before ${nameOf(parent)} had ended.`;
      }
    }
  }
}

/** Nothing starts once history has its success, and no attempt once history has its failure. */
function* repeats({ executions, histories }: Evidence): Generator<string> {
  const executionsOf = groupBy(executions, nameOf);
  const successesOf = successesIn(histories);
  for (const result of resultsIn(histories)) {
    const { state, attempt, recordedAt, execution } = result;
    if (state === 'success' && successesOf(result)[0]!.execution !== execution) {
      yield `${nameOf(result)} has a second result.`;
    }
    for (const { id, startedAt, attempt: again } of executionsOf(nameOf(result))) {
      if (id === execution || startedAt <= recordedAt || (state === 'failed' && again > attempt)) continue;
      yield `${nameOf(result)} started again ${startedAt - recordedAt} ms after its result was recorded.`;
    }
  }
}

function* assetEvents({ expected: { asset, runIds }, executions }: Evidence): Generator<string> {
  const eventsOf = new Map(executions.map(({ runId, consumed }) => [runId, consumed]));
  const consumed = [...eventsOf.values()].flat();
  for (const runId of runIds.filter((id) => isOf(asset.producer, id))) {
    const times = consumed.filter((other) => other === runId).length;
    if (times !== 1) yield `The asset event of ${runId} was consumed ${times} times.`;
  }
}

/** The most spans that hold one moment. One may begin in the millisecond in which another ends. */
const peakOf = (spans: { from: number; to: number }[]): number =>
  Math.max(0, ...spans.map(({ from: at }) => spans.filter(({ from, to }) => from <= at && at < to).length));

function* slots({ expected: { pool }, histories, held }: Evidence): Generator<string> {
  for (const claim of held.slots) yield `The pool still has a claim of ${claim}.`;
  const pooled = histories.flatMap(({ activities }) => activities).filter(({ task }) => pool.tasks.includes(task));
  const peak = peakOf(pooled.map(({ scheduledAt, closedAt }) => ({ from: scheduledAt, to: closedAt ?? Infinity })));
  if (peak > pool.slots) yield `${peak} tasks were in the pool's ${pool.slots} slots at once.`;
}

function* places({ expected, histories, held }: Evidence): Generator<string> {
  for (const runId of held.places) yield `A keeper still holds a place or a wait for ${runId}.`;
  for (const [dagId, limit] of Object.entries(expected.places)) {
    // A run gives up its place when its last task has ended, a moment before its workflow closes.
    const spans = histories
      .filter(({ runId }) => isOf(dagId, runId))
      .map(({ startedAt, activities }) => ({
        from: startedAt,
        to: Math.max(startedAt, ...activities.map(({ closedAt }) => closedAt ?? Infinity)),
      }));
    const peak = peakOf(spans);
    if (peak > limit) yield `${peak} runs of ${dagId} were in its ${limit} places at once.`;
  }
}

const CHECKS = { outcome: outcomes, order, repeat: repeats, asset: assetEvents, slot: slots, place: places };

export function check(evidence: Evidence): Violation[] {
  return Object.entries(CHECKS).flatMap(([kind, find]) =>
    Array.from(find(evidence), (message) => ({ kind: kind as Violation['kind'], message })),
  );
}
