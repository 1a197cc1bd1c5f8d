import { defineQuery, defineSignal, defineUpdate, setHandler, workflowInfo } from '@temporalio/workflow';
import { ASK_QUERY, DECIDE_UPDATE } from '../src/engine/channels.js';
import type { Run, RunEvent } from '../src/engine/index.js';
import { answer, type Question, type Reply } from '../src/engine/questions.js';
import { GRANTED_SIGNAL, type Grant } from '../src/protocol/pool.js';
import type { Decision } from '../src/protocol/report.js';
import { RUN_SIGNALS, type OrdersMessage } from '../src/protocol/run.js';

/** Turns signals and updates into events, and answers queries. */
export function setRunHandlers(run: Run, feed: (event: RunEvent) => void): void {
  setHandler(defineSignal<[OrdersMessage]>(RUN_SIGNALS.orders), (message) => feed({ type: 'orders', ...message }));
  setHandler(defineSignal<[string]>(RUN_SIGNALS.released), (token) => feed({ type: 'released', token }));
  setHandler(defineSignal<[string]>(RUN_SIGNALS.forsaken), (token) => feed({ type: 'forsaken', token }));
  setHandler(defineSignal<[Grant]>(GRANTED_SIGNAL), ({ chain, ...grant }) => {
    if (chain === workflowInfo().firstExecutionRunId) feed({ type: 'granted', ...grant });
  });
  setHandler(defineQuery<Reply, [Question]>(ASK_QUERY), (question) => answer(run, question));
  setHandler(defineUpdate<Reply<'approvable'>, [string, Decision]>(DECIDE_UPDATE), (task, decision) => {
    const reply = answer(run, { topic: 'approvable', started: {}, detail: task });
    if ('answer' in reply) feed({ type: 'decided', task, decision });
    return reply;
  });
}
