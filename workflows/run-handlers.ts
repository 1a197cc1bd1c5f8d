import { defineQuery, defineUpdate, setHandler, workflowInfo } from '@temporalio/workflow';
import { ASK_QUERY, DECIDE_UPDATE } from '../src/engine/channels.js';
import type { Run, RunEvent } from '../src/engine/index.js';
import { answer, type Question, type Reply } from '../src/engine/questions.js';
import { migratePlan } from '../src/plan/migrate.js';
import { GRANTED_SIGNAL, type Grant } from '../src/protocol/pool.js';
import type { Decision } from '../src/protocol/report.js';
import { RUN_SIGNALS, type OrdersMessage, type WaitFailed } from '../src/protocol/run.js';
import type { Signal } from '../src/protocol/standing.js';

export function eventOf({ name, payload }: Signal): RunEvent | undefined {
  switch (name) {
    case RUN_SIGNALS.orders: {
      const { orders, plan, ahead } = payload as OrdersMessage;
      return { type: name, orders, ahead, plan: plan && migratePlan(plan) };
    }
    case RUN_SIGNALS.released:
    case RUN_SIGNALS.forsaken:
      return { type: name, token: payload as string };
    case RUN_SIGNALS.waitFailed:
      return { type: 'wait_failed', ...(payload as WaitFailed) };
    case GRANTED_SIGNAL: {
      const { chain, ...grant } = payload as Grant;
      return chain === workflowInfo().firstExecutionRunId ? { type: name, ...grant } : undefined;
    }
  }
}

/** Answers queries, and turns updates into events. */
export function setRunHandlers(run: Run, feed: (event: RunEvent) => void): void {
  setHandler(defineQuery<Reply, [Question]>(ASK_QUERY), (question) => answer(run, question));
  setHandler(defineUpdate<Reply<'approvable'>, [string, Decision]>(DECIDE_UPDATE), (task, decision) => {
    const reply = answer(run, { topic: 'approvable', started: {}, detail: task });
    if ('answer' in reply) feed({ type: 'decided', task, decision });
    return reply;
  });
}
