// Runs the scenario under faults, and checks what happened.
import { renameSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { TempodagClient } from '../../src/client/index.js';
import { openContext } from '../../src/temporal/connect.js';
import { CLI, onStage, type Stage } from '../stage.js';
import { check, type Violation } from './check.js';
import { Cluster } from './cluster.js';
import type { Evidence, Execution } from './evidence.js';
import { dealFaults, type Fault } from './faults.js';
import { Journal } from './journal.js';
import { Operator } from './operator.js';
import { dayAt, expectedOver, RUNS_A_DAY } from './scenario.js';

/** With no task starting or ending for this long, it has hung. */
const HANG_MS = 180_000;
const QUIET_MS = 5000;
/** Faults get this many days ahead of the work at most. */
const LEAD_DAYS = 5;
/** Less than the minute after which a pool asks after a silent run, which would hide a leak. */
const RELEASE_MS = 30_000;
/** No task takes this long, so an execution that is older and has no end was killed. */
const RUNNING_MS = 1000;

export interface ChaosOptions {
  seed: number;
  /** At least this many. There are more if each fault would not have a day of its own. */
  runs: number;
  faults: number;
  /** The folder of an earlier release's build, which serves until half the faults have been dealt. */
  upgradeFrom?: string;
  signal?: AbortSignal;
  onFault?(fault: Fault, count: number): void;
  onUpgrade?(): void;
}

export interface Outcome {
  /** Those that were dealt, each while a task ran. */
  faults: Fault[];
  evidence: Evidence;
  violations: Violation[];
}

/** Each fault has a new day to hit, even if all earlier work has ended. So has the upgrade. */
const turnsIn = ({ faults, upgradeFrom }: ChaosOptions): number => faults + (upgradeFrom ? 1 : 0);

export async function runChaos(options: ChaosOptions): Promise<Outcome> {
  const days = Math.max(Math.ceil(options.runs / RUNS_A_DAY), turnsIn(options));
  const files = {
    'dags/all.ts': await readFile(new URL('dags.ts', import.meta.url), 'utf8'),
    'settings.json': JSON.stringify({ seed: options.seed, start: dayAt(0), end: dayAt(days - 1) }),
    'journal.jsonl': '',
    'landed.txt': '',
  };
  return onStage(files, (stage) => direct(stage, days, options));
}

function land({ dir }: Stage, day: string): void {
  writeFileSync(join(dir, 'landing.txt'), day);
  renameSync(join(dir, 'landing.txt'), join(dir, 'landed.txt'));
}

/** A server that has just come back may not answer yet. The error may be another release's. */
function unlessUnreachable(error: unknown): false {
  if ((error as { code?: unknown }).code === 'unreachable') return false;
  throw error;
}

async function clientOf(stage: Stage, build: string): Promise<TempodagClient> {
  const { connect } = await import(join(build, 'dist/src/client/index.js'));
  const client: TempodagClient = await connect(stage.clientOptions);
  stage.atEnd(() => client.close());
  return client;
}

async function direct(stage: Stage, days: number, options: ChaosOptions): Promise<Outcome> {
  const { temporal, close } = await openContext(stage.clientOptions);
  stage.atEnd(close);
  const { upgradeFrom } = options;
  const cluster = new Cluster(stage, upgradeFrom ? join(upgradeFrom, 'dist/src/cli/main.js') : CLI);
  const firstClient = upgradeFrom ? await clientOf(stage, upgradeFrom) : stage.client;
  await stage.deploy(firstClient);
  await firstClient.backfill('events', { from: dayAt(0), to: dayAt(days - 1) });
  await cluster.start();
  const journal = new Journal(join(stage.dir, 'journal.jsonl'));
  const operator = new Operator(firstClient, temporal, expectedOver(days));

  /** False if all goes quiet for `patience` first. */
  async function until(
    isMet: (executions: Execution[]) => boolean | Promise<boolean>,
    pause: number,
    patience = HANG_MS,
  ) {
    const since = Date.now();
    let lookedAt = since;
    while (!(await isMet(journal.read()))) {
      if (Date.now() - Math.max(since, journal.grewAt) > patience) return false;
      if (cluster.serverIsUp && Date.now() - Math.max(lookedAt, journal.grewAt) > QUIET_MS) {
        await operator.rerunFailed().catch(unlessUnreachable);
        lookedAt = Date.now();
      }
      await sleep(pause, undefined, { signal: options.signal });
    }
    return true;
  }

  let turn = 0;
  function landNext(): { day: number; before: number } {
    const day = Math.ceil((++turn * days) / turnsIn(options)) - 1;
    const before = journal.read().length;
    land(stage, dayAt(day));
    return { day, before };
  }

  /** In the manual's order, with work under way. */
  async function upgrade(): Promise<void> {
    await until(() => cluster.isWhole, 100);
    const { before } = landNext();
    await until((executions) => executions.length > before, 50);
    await cluster.upgrade(CLI);
    await stage.deploy();
    operator.client = stage.client;
    options.onUpgrade?.();
  }

  const faults: Fault[] = [];
  for (const fault of dealFaults(options.seed, options.faults)) {
    if (upgradeFrom && faults.length === Math.floor(options.faults / 2)) await upgrade();
    await until(() => cluster.serverIsUp, 100);
    await operator.rerunFailed().catch(unlessUnreachable);
    const { day, before } = landNext();
    const behind = dayAt(Math.max(0, day - LEAD_DAYS));
    const struck = await until((executions) => {
      const running = executions.filter(({ startedAt, endedAt }) => !endedAt && Date.now() - startedAt < RUNNING_MS);
      const keepsUp = executions.some(({ runId, task }) => task === 'list' && runId.split('/')[1]! >= behind);
      return keepsUp && executions.length - before >= fault.afterStarts && cluster.strike(fault, running);
    }, 50);
    if (!struck) break;
    faults.push(fault);
    options.onFault?.(fault, faults.length);
  }
  const dealt = faults.length === options.faults;
  if (dealt) land(stage, dayAt(days - 1));
  const settled =
    dealt &&
    (await until((executions) => cluster.isWhole && operator.isSettled(executions).catch(unlessUnreachable), 500));
  const isReleased = async () => Object.values(await operator.held()).flat().length === 0;
  if (settled) await until(isReleased, 250, RELEASE_MS);

  const violations = cluster.crashes.map((message): Violation => ({ kind: 'crash', message }));
  if (!settled) {
    const message = [`No task started or ended for ${HANG_MS / 1000} s.`, ...(await operator.excuses())].join('\n  ');
    violations.push({ kind: 'hang', message });
  }
  // After a hang work may resume, and what it writes would be newer than the histories.
  const before = journal.read();
  const evidence = await operator.gather(() => (settled ? journal.read() : before));
  return { faults, evidence, violations: [...violations, ...check(evidence)] };
}
