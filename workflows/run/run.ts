import {
  ApplicationFailure,
  CancellationScope,
  CancelledFailure,
  condition,
  proxySinks,
  setDefaultSignalHandler,
  upsertMemo,
  uuid4,
  workflowInfo,
} from '@temporalio/workflow';
import * as engine from '../../src/core/run/index.js';
import type { ExternalCall, Returned } from '../../src/protocol/external.js';
import { bounded } from '../../src/protocol/memo.js';
import { isSameRelease } from '../../src/protocol/fit.js';
import type { ObserverSinks } from '../../src/protocol/observation.js';
import { KEPT_SIGNAL } from '../../src/protocol/rejoin.js';
import { MEMO_KEY, type RunMemo, type RunStart } from '../../src/protocol/run.js';
import type { Signal } from '../../src/protocol/service.js';
import { readOrWarn } from '../door.js';
import type { Handover } from '../handover.js';
import { Loop } from '../loop.js';
import { ExternalCalls } from './external.js';
import { setRunHandlers } from './handlers.js';
import { keepRecord } from './keep.js';
import { Messenger } from './messenger.js';
import { Rejoining } from './rejoin.js';
import { ResetPoint } from './reset.js';
import { Window } from './window.js';
import { probe } from './work.js';
import { system } from '../system.js';
import {
  type Continued,
  describeFailure,
  eventOf,
  type LiveRun,
  RECORD_MEMO_KEY,
  Renewal,
  RUN_FAILED,
  type RunEvent,
  type RunRecord,
  type Work,
} from '../../src/core/run/index.js';

const { observer } = proxySinks<ObserverSinks>();

/** Feeds the engine what happens, and carries out what it decides. */
class Shell {
  readonly loop = new Loop();
  readonly backlog: Signal[] = [];
  private readonly window = new Window();
  private readonly resetPoint = new ResetPoint();
  private readonly renewal: Renewal;
  /** Of the jobs in flight. A callback is short, and is never cancelled. */
  private readonly scopes = new Map<number, CancellationScope>();
  /** Of the calls to other applications. A handover waits for these, since it could only start them again. */
  private readonly callScopes = new Map<number, CancellationScope>();
  private readonly externalCalls: ExternalCalls;
  private readonly messenger: Messenger;
  private readonly rejoining: Rejoining;
  private isKept = false;

  constructor(
    private readonly run: LiveRun,
    private readonly handover: Handover,
  ) {
    this.renewal = new Renewal(run);
    this.externalCalls = new ExternalCalls(run.pass.project, this.window);
    this.rejoining = new Rejoining(run.pass.project, this.feed);
    run.formsLines = true;
    this.messenger = new Messenger(this.loop, run.pass.project, run.pass.run.dagId);
  }

  readonly feed = (event: RunEvent): void => {
    engine.apply(this.run, event, Date.now());
    this.loop.nudge();
  };

  readonly receive = (signal: Signal): void => {
    // A handover waits for the jobs in flight, so it must hear of these.
    if (signal.name !== KEPT_SIGNAL && this.tryHandOver()) {
      this.backlog.push(signal);
      return this.loop.nudge();
    }
    const message = readOrWarn('run', signal);
    if (message?.name === KEPT_SIGNAL) this.rejoining.take(message.payload);
    const event = message && eventOf(message, workflowInfo().firstExecutionRunId);
    if (event) this.feed(event);
  };

  /** A run that has its outcome has only callbacks left, and finishes on the code that it has. */
  private tryHandOver(): boolean {
    return !this.run.pass.outcome && this.handover.tryBegin();
  }

  /** Resolves once the run is over, or should continue as new. */
  async drive(): Promise<void> {
    const { run, loop, window, renewal } = this;
    for (;;) {
      if (this.tryHandOver()) {
        // The engine queues a cancelled job again, free of charge.
        for (const scope of this.scopes.values()) scope.cancel();
        if (this.callScopes.size > 0) this.keepTime();
        this.carryOut();
        if (window.inFlight + loop.pendingCalls === 0) return;
        await loop.next();
        continue;
      }
      if (this.resetPoint.isReached()) engine.apply(run, { type: 'reset' }, Date.now());
      if ((engine.nextWake(run) ?? Infinity) <= Date.now()) engine.apply(run, { type: 'woke' }, Date.now());
      renewal.review(workflowInfo(), Date.now());
      // The keeper hears of the run's end before any callback starts. Claims wait, since dispatching adds to them.
      if (run.pass.outcome) this.carryOut();
      if (!renewal.isDue || window.inFlight + loop.pendingCalls > 0) this.dispatch();
      this.carryOut();
      keepMemo(run);
      this.keepIfOver();
      if (window.inFlight + loop.pendingCalls === 0 && (renewal.isDue || engine.isOver(run))) return;
      const times = [engine.nextWake(run), window.reopensAt, renewal.drainsUntil, this.messenger.remind()];
      if (!engine.isOver(run)) loop.wakeBy(Math.min(...times.map((time) => time ?? Infinity)));
      await loop.next();
    }
  }

  /** So that the run's timeout still reaches a call that a handover waits for. */
  private keepTime(): void {
    const { run } = this;
    if ((engine.nextWake(run) ?? Infinity) <= Date.now()) engine.apply(run, { type: 'woke' }, Date.now());
    this.loop.wakeBy(engine.nextWake(run));
  }

  private keepIfOver(): void {
    if (this.isKept || this.run.pass.standalone || !engine.isOver(this.run)) return;
    this.isKept = true;
    this.loop.track(keepRecord(engine.recordOf(this.run)));
  }

  private dispatch(): void {
    const { run, window, renewal } = this;
    const accepts = (kind: engine.LaneKind) => renewal.accepts(kind) && window.accepts(kind.queue);
    window.widenIfSlow();
    while (!window.isFull) {
      const work = engine.nextWork(run, Date.now(), accepts);
      if (!work) break;
      this.start(work);
    }
    if (engine.readyLanes(run).some((kind) => renewal.accepts(kind) && !window.accepts(kind.queue)))
      window.planReview();
  }

  private start(work: Work): void {
    const scope = new CancellationScope();
    if (work.request.type !== 'callback') this.scopes.set(work.id, scope);
    this.window.enter(work);
    void scope
      .run(() => this.rejoining.perform(work))
      .then((settlement) => {
        this.scopes.delete(work.id);
        this.window.leave(work, settlement);
        this.feed({ type: 'settled', id: work.id, ...settlement });
      });
  }

  private call(id: number, call: ExternalCall): void {
    const scope = new CancellationScope();
    this.callScopes.set(id, scope);
    const settle = (returned: Returned | undefined) => {
      this.callScopes.delete(id);
      this.feed({ type: 'returned', id, returned });
    };
    this.loop.track(scope.run(() => this.externalCalls.perform(call)).then(settle));
  }

  private probe(route: engine.Route): void {
    void probe(this.run.pass.project, route).then(() => this.feed({ type: 'served', route }));
  }

  /** The run asks again if it continues as new first, so nothing waits for this. */
  private readPrevious(question: engine.PreviousQuestion): void {
    void system(this.run.pass.project, { activityId: `previous-${uuid4()}`, startToCloseTimeout: '1m' })
      .readPrevious(question)
      .then((output) => this.feed({ ...question, type: 'previous_read', output }));
  }

  private carryOut(): void {
    for (const command of engine.takeCommands(this.run)) {
      if (command.type === 'abort') (this.scopes.get(command.id) ?? this.callScopes.get(command.id))?.cancel();
      else if (command.type === 'close_line') this.rejoining.closeLine(command.id);
      else if (command.type === 'external') this.call(command.id, command.call);
      else if (command.type === 'observe') observer.observe(command.observation);
      else if (command.type === 'probe') this.probe(command.route);
      else if (command.type === 'read_previous') this.readPrevious(command);
      else this.messenger.send(command);
    }
    this.messenger.sendWatches();
  }
}

const currentMemo = () => workflowInfo().memo?.[MEMO_KEY] as RunMemo | undefined;

function keepMemo({ pass: state }: LiveRun): void {
  const { pass, run, plan, ranBefore } = state;
  const times = engine.timesOf(state) === ranBefore ? ranBefore : undefined;
  const memo = currentMemo();
  if (memo?.rerun === run.rerun && isSameRelease(memo, plan) && memo.endedAt === times?.endedAt) return;
  upsertMemo({
    [MEMO_KEY]: {
      ...memo,
      ...times,
      pass,
      rerun: run.rerun,
      version: plan.version,
      build: plan.build,
    } satisfies RunMemo,
  });
}

/**
 * A request to cancel does not carry over a renewal, and without one the SDK would close the workflow as failed.
 * A workflow cannot send itself one, so an activity does.
 */
async function repeatCancel(project: string, root: CancellationScope): Promise<void> {
  const { workflowId, runId } = workflowInfo();
  await system(project).cancelExecution({ workflowId, runId });
  await condition(() => root.consideredCancelled);
}

/** Ends the workflow as the run ended, and leaves the record where it can be read with no worker. */
function close(run: LiveRun): RunRecord {
  const record = engine.recordOf(run);
  if (record.outcome === 'success') return record;
  if (record.outcome === 'failed') {
    const message = describeFailure(run);
    throw ApplicationFailure.create({ message, type: RUN_FAILED, nonRetryable: true, details: [record] });
  }
  upsertMemo({ [RECORD_MEMO_KEY]: bounded(record) });
  upsertMemo({ [RECORD_MEMO_KEY]: null });
  throw new CancelledFailure('The run was cancelled.');
}

/** Runs one pass of any DAG. `earlier` is the closed pass whose results it keeps. */
export async function tempodagRun(
  handover: Handover,
  start: RunStart | Continued,
  earlier?: RunRecord,
): Promise<RunRecord> {
  const run = engine.runFromInput(start, earlier, Date.now());
  const shell = new Shell(run, handover);
  if ('continued' in start) start.backlog?.forEach(shell.receive);
  setDefaultSignalHandler((name, payload) => shell.receive({ name, payload }));
  setRunHandlers(run, shell.feed);
  const root = CancellationScope.current();
  const cancel = () => shell.feed({ type: 'cancelled' });
  // The promise would settle only after the first work had gone out.
  if (root.consideredCancelled) cancel();
  root.cancelRequested.catch(cancel);
  await CancellationScope.nonCancellable(() => shell.drive());
  if (run.pass.outcome === 'cancelled' && !root.consideredCancelled) {
    await CancellationScope.nonCancellable(() => repeatCancel(run.pass.project, root));
  }
  if (run.pass.outcome) return close(run);
  const memo = { ...currentMemo(), startedAt: currentMemo()?.startedAt ?? workflowInfo().startTime.getTime() };
  const next: Continued = { continued: engine.recordOf(run), backlog: shell.backlog };
  return handover.continueAsNew({ ...workflowInfo().memo, [MEMO_KEY]: memo }, next);
}
