import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Execution } from '../execution.js';
import { Rejection } from '../rejection.js';
import { performWork, UnknownWork, WorkFailure, type WorkHost } from '../work.js';
import { LIMITS } from '../../base/limits.js';
import type { ImportedDag } from '../../define/load/import.js';
import { namespaceStore } from '../../store/namespace-store.js';
import type { Store } from '../../store/store.js';
import { dagIdOf, steadyNow, type Command, type JobReport } from './messages.js';
import { reportSwitches, runAs, trackChildren } from './attribution.js';
import { watchForLeaks } from './leaks.js';
import { report, reportSoon } from './report.js';

interface RunningJob {
  controller: AbortController;
  execution?: Execution;
  permitUntil: number;
  /** Ends its wait for a permit. */
  wake?: () => void;
}

async function awaitPermit(job: number, state: RunningJob): Promise<void> {
  while (steadyNow() > state.permitUntil) {
    report({ type: 'expired', job });
    await new Promise<void>((resolve) => (state.wake = resolve));
    state.controller.signal.throwIfAborted();
  }
}

/** Carries out the worker's commands. The worker keeps the time, because code in here can hold up every timer. */
export function commandHandler(dags: Map<string, ImportedDag>, place: Pick<WorkHost, 'store' | 'root' | 'initial'>) {
  const jobs = new Map<number, RunningJob>();
  // One for all jobs, which share the documents that it has read.
  let store: Store | undefined;
  const setIdle = watchForLeaks(() => report({ type: 'unsafe' }));
  reportSwitches();
  trackChildren();

  function hostFor(job: number, state: RunningJob, namespaceId: string): WorkHost {
    return {
      ...place,
      store: (store ??= namespaceStore(place.store, namespaceId)),
      signal: state.controller.signal,
      log(position, text) {
        // The worker keeps only the start and the end, and needs only to see that there was more.
        const half = LIMITS.logBytesPerAttempt;
        if (text.length > 2 * half) text = text.slice(0, half) + text.slice(-half);
        report({ type: 'log', job, position, text });
      },
      onOutcome: (position, outcome) => reportSoon({ type: 'outcome', job, position, outcome }),
      async supervise(execution, code) {
        await awaitPermit(job, state);
        const origin = { job, execution, ended: false };
        state.execution = execution;
        try {
          return await runAs(origin, code);
        } finally {
          // Node reports an unhandled rejection at the end of the turn.
          await nextTurn();
          origin.ended = true;
          reportSoon({ type: 'ended', job });
        }
      },
    };
  }

  async function run({
    job,
    request,
    namespaceId,
    revision,
    permitUntil,
  }: Extract<Command, { type: 'run' }>): Promise<void> {
    const state: RunningJob = { controller: new AbortController(), permitUntil };
    state.controller.signal.addEventListener('abort', () => state.wake?.());
    jobs.set(job, state);
    setIdle(false);
    let ending!: JobReport;
    try {
      const loaded = dags.get(dagIdOf(request));
      if (!loaded || loaded.revision !== revision || !loaded.filesAreIntact()) {
        const message = `The files of DAG "${dagIdOf(request)}" have changed under this worker, which needs a restart.`;
        throw new UnknownWork(message, { cause: 'swapped' });
      }
      const result = await performWork(loaded.dag, request, { ...hostFor(job, state, namespaceId), plan: loaded.plan });
      ending = { type: 'done', job, result: request.type === 'attempt' ? undefined : result };
    } catch (error) {
      const { name, message } = error as Error;
      if (error instanceof UnknownWork) ending = { type: 'unknown', job, message, misfit: error.misfit };
      else ending = { type: 'threw', job, error: error instanceof WorkFailure ? error.error : { name, message } };
    } finally {
      jobs.delete(job);
      // Before the job's end, so that the worker gives a leaking process no other.
      setIdle(jobs.size === 0);
      report(ending);
    }
  }

  return (command: Command): void => {
    switch (command.type) {
      case 'run':
        // In this order: a worker that has seen no acceptance by `startBy` can be sure that the job will not run.
        report({ type: 'accepted', job: command.job });
        if (steadyNow() > command.startBy) return report({ type: 'declined', job: command.job });
        return void run(command);
      case 'permit': {
        const state = jobs.get(command.job);
        if (state) state.permitUntil = command.until;
        return state?.wake?.();
      }
      case 'timeout': {
        const { execution } = jobs.get(command.job) ?? {};
        const { name, message } = command.error;
        if (execution?.position === command.position) execution.stop(new Rejection(message, { name }));
        return;
      }
      case 'cancel':
        return jobs.get(command.job)?.controller.abort(new DOMException('The task was cancelled.', 'AbortError'));
      case 'ping':
        // From a timer, so that an answer shows that the jobs here have yielded.
        return void setTimeout(report, 1, { type: 'pong' });
    }
  };
}
