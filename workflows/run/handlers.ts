import { defineQuery, defineUpdate, setHandler } from '@temporalio/workflow';
import { AWAITS_JOB_QUERY } from '../../src/protocol/rejoin.js';
import type { Decision } from '../../src/protocol/report.js';
import {
  ASK_QUERY,
  DECIDE_UPDATE,
  type LiveRun,
  type RunEvent,
  answer,
  type Question,
  type Reply,
} from '../../src/core/run/index.js';

/** Answers queries, and turns updates into events. */
export function setRunHandlers(run: LiveRun, feed: (event: RunEvent) => void): void {
  setHandler(defineQuery<Reply, [Question]>(ASK_QUERY), (question) => answer(run, question));
  setHandler(defineQuery<boolean, [number]>(AWAITS_JOB_QUERY), (job) => run.pass.jobs[job] !== undefined);
  setHandler(
    defineUpdate<Reply<'approvable'>, [string, Decision, number?]>(DECIDE_UPDATE),
    (task, decision, attempt) => {
      const reply = answer(run, { topic: 'approvable', started: {}, detail: { task, attempt: attempt ?? undefined } });
      if ('answer' in reply) feed({ type: 'decided', task, decision });
      return reply;
    },
  );
}
