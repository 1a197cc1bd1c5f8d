import * as engine from '../../core/run/index.js';
import type { ExternalCall, Returned } from '../../protocol/external.js';
import type { Decision } from '../../protocol/report.js';
import { idOfRun, type RunMemo, type RunStart } from '../../protocol/run.js';
import type { Signal } from '../../protocol/service.js';
import { OtherApplication } from './external.js';
import { Job } from './job.js';
import { Messenger } from './messenger.js';
import { type Server, throughJson } from './server.js';
import { Workflow } from './workflow.js';
import {
  answer,
  asTerminated,
  type Continued,
  eventOf,
  type LiveRun,
  planOfPass,
  Renewal,
  type RunEvent,
  type RunRecord,
  type Work,
} from '../../core/run/index.js';
import { callActivity } from './calls.js';

/** Enough for a small run to think continuing as new worth its cost. */
const LONG_HISTORY = 4_000;

/** Stands where `tempodagRun` does. */
export class RunWorkflow extends Workflow {
  private readonly run: LiveRun;
  private readonly renewal: Renewal;
  private readonly messenger: Messenger;
  private readonly jobs = new Map<number, Job>();
  private readonly calls = new Map<number, OtherApplication>();

  static start(server: Server, start: RunStart, earlier?: RunRecord): void {
    const [id, chain] = [idOfRun(start.run), server.newId()];
    const planned = { ...start, plan: planOfPass(start, earlier) };
    server.emit({ type: 'pass_started', runId: id, chain, start: planned, keeps: earlier !== undefined });
    new RunWorkflow(server, id, chain, server.now, throughJson(start), earlier);
  }

  private constructor(
    server: Server,
    id: string,
    readonly chain: string,
    readonly passStartedAt: number,
    start: RunStart | Continued,
    earlier?: RunRecord,
  ) {
    super(server, id);
    this.run = engine.runFromInput(start, earlier, server.now);
    this.run.formsLines = true;
    this.renewal = new Renewal(this.run);
    this.messenger = new Messenger(this, this.run.pass.run.dagId);
  }

  get memo(): RunMemo {
    const { pass, run, plan } = this.run.pass;
    return { pass, rerun: run.rerun, version: plan.version };
  }

  /** A copy of its record, as a client reads it. */
  readRecord(): RunRecord {
    return throughJson(this.record);
  }

  private get record(): RunRecord {
    const record = engine.recordOf(this.run);
    return this.closedAt === undefined ? record : asTerminated(record, this.closedAt);
  }

  cancel(): void {
    this.server.emit({ type: 'cancel_requested', id: this.id });
    this.resume(() => this.feed({ type: 'cancelled' }));
  }

  takeBack(isUnwanted: (work: Work) => boolean): void {
    for (const job of this.jobs.values()) if (isUnwanted(job.work)) job.takeBack();
  }

  approve(task: string, decision: Decision): void {
    this.resume(() => {
      const reply = answer(this.run, { topic: 'approvable', started: {}, detail: { task } });
      if (!('answer' in reply)) return;
      this.server.emit({ type: 'decided', runId: this.id, task, decision });
      this.feed({ type: 'decided', task, decision });
    });
  }

  override terminate(): void {
    super.terminate();
    for (const job of this.jobs.values()) job.abort();
    for (const call of this.calls.values()) call.cancel();
    this.noteEnd();
  }

  protected read(signal: Signal): void {
    const message = this.readOrWarn('run', signal);
    const event = message && eventOf(message, this.chain);
    if (event) this.feed(event);
  }

  protected decide(): void {
    const { run, renewal, server, historyIsLong } = this;
    const isIdle = () => this.jobs.size + this.calls.size + this.pendingCalls === 0;
    if ((engine.nextWake(run) ?? Infinity) <= server.now) this.feed({ type: 'woke' });
    const historyLength = historyIsLong ? LONG_HISTORY : 0;
    renewal.review({ historyLength, historySize: 0, continueAsNewSuggested: historyIsLong }, server.now);
    if (run.pass.outcome) this.carryOut();
    if (!renewal.isDue || !isIdle()) {
      for (let work; (work = engine.nextWork(run, server.now, (kind) => renewal.accepts(kind)));) this.start(work);
    }
    this.carryOut();
    if (isIdle() && (renewal.isDue || engine.isOver(run))) return this.leave();
    const times = [engine.nextWake(run), renewal.drainsUntil, this.messenger.remind()];
    if (!engine.isOver(run)) this.wakeBy(Math.min(...times.map((time) => time ?? Infinity)));
  }

  private feed(event: RunEvent): void {
    engine.apply(this.run, event, this.server.now);
  }

  private start(work: Work): void {
    const { server, id: runId, chain } = this;
    const job: Job = new Job(this, work, (event) =>
      this.resume(() => {
        if (event.type === 'settled') {
          const { result, stopped } = event;
          this.jobs.delete(work.id);
          server.emit({ type: 'work_settled', runId, chain, work: job.work, settlement: { result, stopped } });
        }
        this.feed(event);
      }),
    );
    this.jobs.set(work.id, job);
  }

  private call(id: number, call: ExternalCall): void {
    const settle = (returned?: Returned) =>
      this.resume(() => {
        this.calls.delete(id);
        this.feed({ type: 'returned', id, returned });
      });
    this.calls.set(id, new OtherApplication(this, call, settle));
  }

  private abort(id: number): void {
    this.jobs.get(id)?.abort();
    this.calls.get(id)?.cancel();
  }

  private probe(route: engine.Route): void {
    this.server.workers.offer('work', () => this.resume(() => this.feed({ type: 'served', route })));
  }

  private readPrevious(question: engine.PreviousQuestion): void {
    const { found, task } = question;
    callActivity(this, {
      unawaited: true,
      perform: () => engine.outputForLater(findRun(this.server, found.runId)?.readRecord(), task),
      done: (output) => this.feed({ ...question, type: 'previous_read', output: output! }),
    });
  }

  private carryOut(): void {
    const { server, id: runId, chain } = this;
    for (const command of engine.takeCommands(this.run)) {
      if (command.type === 'abort') this.abort(command.id);
      else if (command.type === 'close_line') this.jobs.get(command.id)?.closeLine();
      else if (command.type === 'external') this.call(command.id, command.call);
      else if (command.type === 'probe') this.probe(command.route);
      else if (command.type === 'read_previous') this.readPrevious(command);
      else if (command.type !== 'observe') this.messenger.send(command);
      else server.emit({ type: 'observed', runId, chain, observation: command.observation });
    }
    this.messenger.sendWatches();
  }

  private leave(): void {
    const { run, server, id, chain, passStartedAt } = this;
    if (!run.pass.outcome) {
      const continued = engine.recordOf(run);
      return this.continueAsNew({ continued }, (next) => new RunWorkflow(server, id, chain, passStartedAt, next));
    }
    this.close('closed');
    this.noteEnd();
  }

  private noteEnd(): void {
    const { server, id: runId, chain, status } = this;
    server.emit({ type: 'pass_closed', runId, chain, record: this.record, terminated: status === 'terminated' });
  }
}

/** The latest pass of a run. */
export const findRun = (server: Server, id: string) => server.workflows.get(id) as RunWorkflow | undefined;
