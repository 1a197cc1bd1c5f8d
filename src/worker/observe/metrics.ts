import { setTimeout as sleep } from 'node:timers/promises';
import type { MetricMeter } from '@temporalio/common';
import type { Observation } from '../../protocol/observation.js';
import type { PoolUsage } from '../../protocol/pool.js';
import { ATTENTION_KINDS, type AttentionItem } from '../../protocol/attention.js';
import { cached } from '../../timetable/units.js';

/** From a tenth of a second to a day, since the SDK's own buckets end at ten seconds. */
const SECONDS = [0.1, 0.5, 1, 5, 15, 60, 300, 900, 3600, 4 * 3600, 24 * 3600];

const READ_POOLS_MS = 5000;
const READ_ATTENTION_MS = 15_000;

export const HISTOGRAM_BUCKETS = {
  tempodag_run_duration_seconds: SECONDS,
  tempodag_task_duration_seconds: SECONDS,
  tempodag_task_queue_delay_seconds: [0.01, ...SECONDS],
};

function instrumentsOf(meter: MetricMeter) {
  const counter = (name: string, help: string) => meter.createCounter(`tempodag_${name}_total`, undefined, help);
  const gauge = (name: string, help: string) => meter.createGauge(`tempodag_${name}`, 'int', undefined, help);
  const seconds = (name: keyof typeof HISTOGRAM_BUCKETS, help: string) =>
    meter.createHistogram(name, 'float', undefined, help);
  return {
    runsStarted: counter('runs_started', 'Runs that have started'),
    runs: counter('runs', 'Runs that have ended, by state'),
    tasksStarted: counter('tasks_started', 'Tasks that have started'),
    tasks: counter('tasks', 'Tasks that have ended, by state'),
    runDuration: seconds('tempodag_run_duration_seconds', "From a run's start to its end"),
    taskDuration: seconds('tempodag_task_duration_seconds', "From a task's start to its end, retries included"),
    queueDelay: seconds('tempodag_task_queue_delay_seconds', 'How long an attempt waited for a worker'),
    attention: gauge('attention', 'Items that need a person, by kind'),
    poolSlots: gauge('pool_slots', 'The size of a pool'),
    poolHeld: gauge('pool_held', 'Slots in use'),
    poolWaiting: gauge('pool_waiting', 'Tasks that wait for a slot'),
  };
}

/** Our metrics, served with the SDK's. No label names a task: a DAG may have thousands. */
export class Metrics {
  private readonly instruments;
  private readonly started = new Set<string>();

  constructor(
    meter: MetricMeter,
    private readonly project: string,
  ) {
    this.instruments = instrumentsOf(meter.withTags({ project }));
  }

  /** Prometheus sees no increase in a counter that first appears at 1, and would miss a DAG's first failure. */
  startAtZero(dagIds: string[]): void {
    const { runsStarted, runs, tasks } = this.instruments;
    for (const dag of dagIds.filter((id) => !this.started.has(id))) {
      this.started.add(dag);
      runsStarted.add(0, { dag });
      for (const state of ['success', 'failed', 'cancelled']) runs.add(0, { dag, state });
      tasks.add(0, { dag, state: 'failed' });
    }
  }

  observe(observation: Observation): void {
    const { instruments } = this;
    const dag = observation.run.dagId;
    this.startAtZero([dag]);
    if (observation.type === 'run_started') return instruments.runsStarted.add(1, { dag });
    if (observation.type === 'task_started') return instruments.tasksStarted.add(1, { dag });

    const { state, at } = observation;
    const [count, duration, startedAt] =
      observation.type === 'run_ended'
        ? [instruments.runs, instruments.runDuration, observation.runStartedAt]
        : [instruments.tasks, instruments.taskDuration, observation.startedAt];
    count.add(1, { dag, state });
    if (startedAt !== undefined) duration.record(Math.max(0, at - startedAt) / 1000, { dag, state });
  }

  /** A pool's workflow moves between workers, so each reads the pools for itself, until `signal` is aborted. */
  async watchPools(read: () => Promise<PoolUsage[]>, signal: AbortSignal): Promise<void> {
    const { poolSlots, poolHeld, poolWaiting } = this.instruments;
    while (!signal.aborted) {
      for (const { name, slots, held, waiting } of await read().catch(() => [])) {
        const labels = { pool: name };
        poolSlots.set(slots, labels);
        poolHeld.set(held, labels);
        poolWaiting.set(waiting, labels);
      }
      await sleep(READ_POOLS_MS, undefined, { signal }).catch(() => {});
    }
  }

  /** A gauge cannot be withdrawn, so one whose items have gone is set to 0. A failed read leaves the last figures. */
  async watchAttention(read: () => Promise<AttentionItem[]>, signal: AbortSignal): Promise<void> {
    const gauges = new Map(ATTENTION_KINDS.map((kind) => [`${kind} `, { kind, dag: '', count: 0 }]));
    while (!signal.aborted) {
      const items = await read().catch(() => undefined);
      if (items) {
        for (const gauge of gauges.values()) gauge.count = 0;
        for (const { kind, dagId: dag = '' } of items.filter(({ project }) => project === this.project)) {
          cached(gauges, `${kind} ${dag}`, () => ({ kind, dag, count: 0 })).count++;
        }
        for (const { count, ...labels } of gauges.values()) this.instruments.attention.set(count, labels);
      }
      await sleep(READ_ATTENTION_MS, undefined, { signal }).catch(() => {});
    }
  }

  /** The server's clock and ours may disagree, so a delay can seem negative. */
  queueDelay(dag: string, queue: string, milliseconds: number): void {
    this.instruments.queueDelay.record(Math.max(0, milliseconds) / 1000, { dag, task_queue: queue });
  }
}
