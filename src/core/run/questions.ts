// What can be asked of a run. An open one answers by query, and a closed one's record is read by the client.
import { TempodagError, type ErrorCode } from '../../base/errors.js';
import type { TaskState } from '../../protocol/report.js';
import { explain, type Why } from './explain.js';
import { findInstance } from './names.js';
import { pack } from './packing.js';
import { outputAt, reportOf, reportTaskOrItem, type ReportOptions, type Started } from './report.js';
import { instanceAt, keyAt, nameAt, type LiveRun } from './live-run.js';
import { hasEnded, historyOf, WHOLE } from './state.js';
import { refusalToDecide } from './waits.js';
import type { Input } from '../../protocol/value.js';
import { untilOf } from '../../protocol/run.js';

const CALLS_LOOKED_INTO = 10;

/** Each takes the run, the jobs that workers have taken up, and what was asked. */
const QUESTIONS = {
  record: (run: LiveRun) => pack(run.pass),

  /** `stored` holds the outputs that only the store can complete. */
  report(run: LiveRun, started: Started, detail: ReportOptions['detail']) {
    const report = reportOf(run, { detail, started });
    const stored = run.nodes
      .filter(({ spec }) => report.tasks[spec.id]!.outputBytes !== undefined)
      .map((node): [string, Input] => [node.spec.id, outputAt({ node, item: WHOLE })]);
    return { report, stored };
  },

  task(run: LiveRun, started: Started, name: string) {
    const ref = findInstance(run, name);
    const report = reportTaskOrItem(run, ref, started);
    return { report, stored: report.outputBytes === undefined ? undefined : outputAt(ref) };
  },

  states(run: LiveRun, started: Started): Record<string, TaskState> {
    const { tasks } = reportOf(run, { detail: 'brief', started });
    return Object.fromEntries(Object.entries(tasks).map(([id, { state }]) => [id, state]));
  },

  /** `unserved` holds one task for each queue that may have no worker, and `calling` some that wait for another application. */
  why(run: LiveRun, started: Started, name: string | undefined) {
    const all = explain(run, name === undefined ? undefined : findInstance(run, name), started);
    const unserved = new Map(all.toReversed().map((why): [string | undefined, Why] => [why.queue, why]));
    unserved.delete(undefined);
    const calling = all.filter(({ external }) => external).slice(0, CALLS_LOOKED_INTO);
    return { why: all[0], unserved: [...unserved.values()], calling, project: run.pass.project };
  },

  /** Where the logs of a task or item are: one for each attempt, under the `rerun` that it was made in. */
  logs(run: LiveRun, _started: Started, name: string) {
    const { node, item } = findInstance(run, name);
    if (item === WHOLE && node.record.items?.length) {
      const failed = node.record.items.findIndex(({ state }) => state === 'failed');
      const example = nameAt(node, Math.max(0, failed));
      throw new TempodagError(
        'bad_input',
        `"${name}" is mapped, and each item has a log. Name one, as in "${example}".`,
      );
    }
    const instance = instanceAt(node, item);
    const { dagId, logicalDate } = run.pass.run;
    const key = item === WHOLE ? undefined : keyAt(node, item);
    return {
      place: { dagId, logicalDate, until: untilOf(run.pass.run), taskId: node.spec.id, item: key },
      attempts: historyOf(instance).map(({ rerun = 0, state }) => ({ rerun, ended: hasEnded(state) })),
      ended: hasEnded(instance.state),
      firstFormat2Rerun: run.pass.firstFormat2Rerun,
    };
  },

  /** Throws unless the task can be approved now. */
  approvable(run: LiveRun, _started: Started, { task, attempt }: { task: string; attempt?: number }) {
    const refusal = refusalToDecide(run, task, attempt);
    if (refusal) throw new TempodagError('bad_input', refusal);
    return true;
  },
};

export type Topic = keyof typeof QUESTIONS;
export type Detail<About extends Topic> = Parameters<(typeof QUESTIONS)[About]>[2];
export type Answer<About extends Topic> = ReturnType<(typeof QUESTIONS)[About]>;

export interface Question<About extends Topic = Topic> {
  topic: About;
  /** Without it, what has been sent to workers counts as running. */
  started?: Started;
  detail?: Detail<About>;
}

/** A fault travels as data, since an error from a query loses its code. */
export type Reply<About extends Topic = Topic> = { answer: Answer<About> } | { code: ErrorCode; message: string };

function withExternal({ pass }: LiveRun, started: Started): Started {
  const calling = Object.values(pass.jobs).filter(({ external }) => external);
  return { ...started, ...Object.fromEntries(calling.map(({ id }) => [id, null])) };
}

export function answer<About extends Topic>(run: LiveRun, { topic, started, detail }: Question<About>): Reply<About> {
  const ask = QUESTIONS[topic] as (run: LiveRun, started: Started | undefined, detail: unknown) => Answer<About>;
  try {
    return { answer: ask(run, started && withExternal(run, started), detail) };
  } catch (error) {
    if (error instanceof TempodagError) return { code: error.code, message: error.message };
    throw error;
  }
}
