// Stands where the keeper's messages and activities do.
import { idOfRun, KEEPER_SIGNALS, RUN_SIGNALS } from '../../protocol/run.js';
import { AlertWorkflow } from './alert.js';
import { callActivity, reach, sendSignal } from './calls.js';
import { findRun, RunWorkflow } from './run.js';
import { readRequests } from './schedule.js';
import { type Execution, type Server, throughJson } from './server.js';
import type { Workflow } from './workflow.js';
import { askedIn, lastReportOf, outcomeOfTask } from '../../core/run/index.js';
import {
  type Batch,
  batchOf,
  type Command,
  deploymentMark,
  hasExpired,
  isMarked,
  judgeStart,
  type Keeper,
  locate,
  type News,
  ordersMessage,
  type PassRequest,
  startOf,
  type StartResult,
  takeNews,
} from '../../core/keeper/index.js';

export function carryOut(from: Workflow, keeper: Keeper, command: Command): void {
  const { server } = from;
  const { tracked, dag } = keeper.ledger;
  const idOf = (date: number) => locate(keeper.ledger, date).runId;
  const hear = (news: News | undefined) => news && takeNews(keeper, news, server.now);
  const call = (perform: () => News) => callActivity(from, { perform, done: hear });

  switch (command.type) {
    case 'check_schedule': {
      const known = deploymentMark(keeper.ledger);
      return call(() => {
        const { paused = true, skipped: dropped = 0, deployment: held } = server.schedules.get(dag.id) ?? {};
        if (command.onlyPause && !paused) return { type: 'schedule_checked', status: { paused } };
        const deployment = held && !isMarked(held, known) ? held : undefined;
        return { type: 'schedule_checked', status: { paused, dropped, missed: 0, deployment } };
      });
    }
    case 'read_requests':
      return call(() => {
        const schedule = server.schedules.get(dag.id);
        return { type: 'requests_read', reading: schedule && readRequests(schedule, command.after) };
      });
    case 'start': {
      const batch = batchOf(keeper, throughJson(command.passes));
      return call(() => ({ type: 'started', results: batch.passes.map((pass) => tryToStart(server, batch, pass)) }));
    }
    case 'inspect': {
      const runs = command.runs.map((asked) => ({ asked, id: idOf(asked.date) }));
      return call(() => {
        const ended = runs.flatMap(({ asked, id }) => {
          const run = findRun(server, id);
          if (run?.isOpen) return [];
          const record = run?.status === 'closed' ? run.readRecord() : undefined;
          return lastReportOf({ ...asked, rerun: run?.memo.rerun }, record, tracked, 'It was terminated in Temporal.');
        });
        return { type: 'inspected', ended };
      });
    }
    case 'look_up':
      return call(() => {
        const { task, dates } = command;
        const found = dates.map((date) => {
          const record = findRun(server, idOf(date))?.readRecord();
          return { date, outcome: record && outcomeOfTask(record, task) };
        });
        return { type: 'looked_up', task, found };
      });
    case 'send_orders': {
      const { orders, date } = command;
      const signal = { name: RUN_SIGNALS.orders, payload: ordersMessage(orders, keeper.deployment) };
      return sendSignal(from, idOf(date), signal, () => hear({ type: 'told', date }));
    }
    case 'cancel': {
      const { date } = command;
      const cancel = (run: Execution) => (run as RunWorkflow).cancel();
      return reach(from, idOf(date), cancel, () => hear({ type: 'told', date }));
    }
    case 'release': {
      const { receipt, releases } = command;
      const signal = { name: RUN_SIGNALS.releases, payload: releases };
      return sendSignal(from, receipt.to, signal, () => hear({ type: 'delivered', receipt }));
    }
    case 'release_many': {
      const deliveries = throughJson(command.deliveries);
      return call(() => {
        for (const { receipt, releases } of deliveries)
          server.ifOpen(receipt.to)?.accept({ name: RUN_SIGNALS.releases, payload: releases });
        return { type: 'delivered_many', receipts: deliveries.map(({ receipt }) => receipt) };
      });
    }
    case 'tell_keeper': {
      const { receipt, message } = command;
      const signal = { name: KEEPER_SIGNALS.corrections, payload: throughJson(message) };
      const told = (exists: boolean): News => ({ type: exists ? 'delivered' : 'undeliverable', receipt });
      const revive = () => told(server.signalKeeper(receipt.to.split('/')[0]!, signal));
      return sendSignal(from, receipt.to, signal, (found) => (found ? hear(told(true)) : call(revive)));
    }
    case 'alert': {
      const { receipt, request } = command;
      const done = from.track(() => hear({ type: 'delivered', receipt }));
      return server.later('signal', () => {
        if (!from.isOpen) return;
        if (!server.workflows.has(receipt.to)) new AlertWorkflow(server, receipt.to, request);
        done(undefined);
      });
    }
  }
}

function tryToStart(server: Server, batch: Batch, pass: PassRequest): StartResult {
  const { logicalDate: date, rerun } = pass.run;
  const id = idOfRun(pass.run);
  const fails = () => server.draw('start_failed', id);
  const result = fails() ? 'busy' : startPass(server, id, batch, pass);
  return { date, pass: rerun, result: fails() ? 'busy' : result };
}

function startPass(server: Server, id: string, batch: Batch, pass: PassRequest): StartResult['result'] {
  const latest = findRun(server, id);
  const described = latest && { open: latest.isOpen, startedAt: latest.passStartedAt, memo: latest.memo };
  const verdict = judgeStart(batch, pass, described);
  if (typeof verdict === 'string') return verdict;
  const earlier = verdict.needsEarlier ? findRun(server, pass.paramsFrom?.runId ?? id)?.readRecord() : undefined;
  if (hasExpired(pass, earlier)) return 'expired';
  const asked = pass.keep ? undefined : askedIn(earlier);
  RunWorkflow.start(server, { ...startOf(batch, pass, earlier), asked }, pass.keep ? earlier : undefined);
  return 'started';
}
