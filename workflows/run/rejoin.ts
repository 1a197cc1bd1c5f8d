import { ActivityCancellationType, CancellationScope, condition, scheduleActivity, sleep } from '@temporalio/workflow';
import { afterRejoin, type RunEvent, type Settlement, waitForKept, type Work } from '../../src/core/run/index.js';
import { DEFAULT_QUEUE } from '../../src/protocol/names.js';
import {
  type Kept,
  type ProbeRequest,
  type ProbeResult,
  rejoinId,
  type RejoinRequest,
  workerQueue,
} from '../../src/protocol/rejoin.js';
import { toInput } from '../../src/protocol/release.js';
import { type AttemptResult, HEARTBEAT_TIMEOUT_MS } from '../../src/protocol/work.js';
import { type ActivityEnd, optionsOf, runActivity } from './work.js';

/** Offers in a row that a worker asks for and does not take up, before it counts as lost. */
const MOST_MISSED = 3;

const lineOf = ({ request }: Work) => (request.type === 'attempt' ? request.line : undefined);

/** Sees each piece of work through. A job keeps its slot and capacity while its worker may still have it. */
export class Rejoining {
  /** For each attempt in flight, the worker that last said that it has kept it, and when. */
  private readonly kept = new Map<number, { worker?: string; at?: number }>();

  /** Of the activities whose lines are open. */
  private readonly lines = new Map<number, CancellationScope>();

  constructor(
    private readonly project: string,
    private readonly feed: (event: RunEvent) => void,
  ) {}

  /** A cancel is all that can reach a running activity. While a line is open, its worker takes one to mean this. */
  closeLine(job: number): void {
    this.lines.get(job)?.cancel();
  }

  take({ job, worker }: Kept): void {
    if (this.kept.has(job)) this.kept.set(job, { worker, at: Date.now() });
  }

  /** Never rejects. Cancel the scope around it to stop the work. */
  async perform(sent: Work): Promise<Settlement> {
    if (sent.request.type === 'attempt') this.kept.set(sent.id, {});
    let end = await this.runFirst(sent);
    const { result } = end.settlement;
    const { passed, ...first }: Partial<AttemptResult> = result && 'outcomes' in result ? result : {};
    let { keptBy } = first;
    // Unless its worker takes up the offer, it has been lost.
    let settlement: Settlement = keptBy === undefined ? end.settlement : { stopped: 'lost', result };
    const work = { ...sent, label: lineOf(sent)?.[(passed?.length ?? 0) - 1]?.taskId ?? sent.label };
    if (lineOf(sent) && (keptBy !== undefined || end.timedOut)) this.feed({ type: 'line_closed', id: work.id, passed });
    for (let missed = 0; keptBy !== undefined || (end.timedOut && this.kept.has(work.id) && missed < MOST_MISSED);) {
      const worker = keptBy ?? (await this.findWorker(work, waitForKept(end.heardAt, Date.now())));
      if (worker === undefined) break;
      keptBy = undefined;
      end = await this.offer(work, worker);
      settlement = afterRejoin(settlement, end.settlement);
      missed = end.heardAt === undefined ? missed + 1 : 0;
    }
    this.kept.delete(work.id);
    return settlement;
  }

  private async runFirst(work: Work): Promise<ActivityEnd> {
    const start = () => runActivity(work.label, work.request, optionsOf(this.project, work));
    if (!lineOf(work)) return start();
    const scope = new CancellationScope();
    this.lines.set(work.id, scope);
    const end = await scope.run(start);
    this.lines.delete(work.id);
    // Temporal cancels by itself an activity that no worker has taken up. Its task has not run, and may yet.
    return end.settlement.stopped === 'aborted' && !end.settlement.result
      ? { settlement: { stopped: 'untaken' } }
      : end;
  }

  private async findWorker(work: Work, wait: number): Promise<string | undefined> {
    const job = CancellationScope.current();
    // What a worker said before this workflow task was about an earlier timeout.
    const since = Date.now();
    const said = () => {
      const { worker, at = -Infinity } = this.kept.get(work.id)!;
      return at >= since ? worker : undefined;
    };
    if (said() !== undefined) return said();
    // Even an aborted job waits, so that its code has stopped before a teardown starts.
    const search = new CancellationScope({ cancellable: true, parent: new CancellationScope({ cancellable: false }) });
    const worker = await search.run(() =>
      Promise.race([condition(() => said() !== undefined).then(said), sleep(wait).then(() => this.probe(work, job))]),
    );
    search.cancel();
    return worker ?? said();
  }

  /**
   * Nothing is gained by giving a job up while its queue has no other worker, and its own may only be cut off.
   * The queue of workflows has one, since this code runs. A job in a pool waits only for its `takeWithin`.
   */
  private async probe(work: Work, job: CancellationScope): Promise<string | undefined> {
    if ((work.queue === DEFAULT_QUEUE && work.build === undefined) || job.consideredCancelled) return undefined;
    const request: ProbeRequest = { type: 'probe', job: work.id };
    const answer = scheduleActivity<ProbeResult>(work.label, toInput(request), {
      ...optionsOf(this.project, work),
      activityId: `${work.id}-probe`,
      cancellationType: ActivityCancellationType.TRY_CANCEL,
    });
    return Promise.race([answer.then(({ worker }) => worker), job.cancelRequested]).catch(() => undefined);
  }

  private async offer(work: Work, worker: string): Promise<ActivityEnd> {
    const send = (stop: boolean) =>
      runActivity(work.label, { type: 'rejoin', stop } satisfies RejoinRequest, {
        ...optionsOf(this.project, work),
        activityId: rejoinId(work.id),
        taskQueue: workerQueue(this.project, worker),
        scheduleToStartTimeout: HEARTBEAT_TIMEOUT_MS,
      });
    let end = CancellationScope.current().consideredCancelled ? undefined : await send(false);
    // Temporal cancels an activity that no worker has taken up without a word to any.
    if (!end || (end.settlement.stopped === 'aborted' && !end.settlement.result)) {
      end = await CancellationScope.nonCancellable(() => send(true));
    }
    return end.settlement.stopped === 'untaken' ? { settlement: { stopped: 'unheard' }, timedOut: true } : end;
  }
}
