// The two sides. Each method does the job once, and gives seconds and the peak memory of that side's worker.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client, WorkflowHandle } from '@temporalio/client';
import { packagePath } from '../../src/base/package-path.js';
import { openContext } from '../../src/temporal/connect.js';
import type { Stage } from '../stage.js';
import { withPeakMemory } from './memory.js';
import { day, type GraphName } from './shapes.js';

export const BACKFILL = { runs: 1000, atOnce: 16 };

export async function temporalOf(stage: Stage): Promise<Client> {
  const context = await openContext(stage.clientOptions);
  stage.atEnd(() => context.close());
  return context.temporal;
}

/** By the server's clock, from the first execution's start to the last one's end. It rejects unless that succeeded. */
async function secondsOf(temporal: Client, handle: WorkflowHandle): Promise<number> {
  await handle.result();
  const { closeTime, raw } = await handle.describe();
  const first = await temporal.workflow.getHandle(handle.workflowId, raw.workflowExecutionInfo!.firstRunId!).describe();
  return (closeTime!.getTime() - first.startTime.getTime()) / 1000;
}

export async function stopwatch(job: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await job();
  return (performance.now() - start) / 1000;
}

export const timed = (job: () => Promise<unknown>) => async () => ({ seconds: await stopwatch(job) });

export async function startTempodag(stage: Stage, ...flags: string[]) {
  const { client } = stage;
  const temporal = await temporalOf(stage);
  const { pid, kill } = await stage.start('worker', ...flags);
  const deploySeconds = await stopwatch(() => stage.deploy());
  let usedDays = 0;

  async function run(dagId: string): Promise<number> {
    const { runId } = await client.trigger(dagId, { date: day(usedDays++) });
    const handle = temporal.workflow.getHandle(runId);
    while (!(await handle.describe().catch(() => undefined))) await sleep(50);
    return secondsOf(temporal, handle);
  }

  async function backfill(): Promise<void> {
    const dates = { from: day(usedDays), to: day((usedDays += BACKFILL.runs) - 1) };
    const { id } = await client.backfill('chain3', { ...dates, maxActive: BACKFILL.atOnce });
    const { succeeded } = await client.waitForBackfill('chain3', id);
    if (succeeded !== BACKFILL.runs) throw new Error(`Only ${succeeded} runs of the backfill succeeded.`);
  }

  return {
    run: (dagId: string) => withPeakMemory(pid, () => run(dagId)),
    backfill: () => withPeakMemory(pid, () => stopwatch(backfill)),
    kill,
    deploySeconds,
  };
}

export async function startBaseline(stage: Stage) {
  const temporal = await temporalOf(stage);
  const script = packagePath('bench/speed/baseline-worker.ts');
  const { pid } = await stage.startScript(packagePath('node_modules/.bin/jiti'), [script]);
  const start = (name: GraphName) =>
    temporal.workflow.start('baseline', { taskQueue: 'baseline', workflowId: randomUUID(), args: [name] });

  function backfill(): Promise<unknown> {
    let left = BACKFILL.runs;
    const lane = async () => {
      while (left-- > 0) await (await start('chain3')).result();
    };
    return Promise.all(Array.from({ length: BACKFILL.atOnce }, lane));
  }

  return {
    run: (name: GraphName) => withPeakMemory(pid, async () => secondsOf(temporal, await start(name))),
    backfill: () => withPeakMemory(pid, () => stopwatch(backfill)),
  };
}
