import { ActivityCancellationType, CancellationScope, condition, scheduleActivity, sleep } from '@temporalio/workflow';
import { afterRejoin, type Settlement, waitForKept, type Work } from '../../src/core/run/index.js';
import { DEFAULT_QUEUE } from '../../src/protocol/names.js';
import {
  type Kept,
  type ProbeRequest,
  type ProbeResult,
  type RejoinRequest,
  rejoinId,
  workerQueue,
} from '../../src/protocol/rejoin.js';
import { toInput } from '../../src/protocol/release.js';
import { HEARTBEAT_TIMEOUT_MS } from '../../src/protocol/work.js';
import { type ActivityEnd, optionsOf, runActivity } from './work.js';

/** Offers in a row that a worker asks for and does not take up, before it counts as lost. */
const MOST_MISSED = 3;

/** Sees each piece of work through. A job keeps its slot and capacity while its worker may still have it. */
export class Rejoining {
  /** For each attempt in flight, the worker that last said that it has kept it, and when. */
  private readonly kept = new Map<number, { worker?: string; at?: number }>();

  constructor(private readonly project: string) {}

  take({ job, worker }: Kept): void {
    if (this.kept.has(job)) this.kept.set(job, { worker, at: Date.now() });
  }

  /** Never rejects. Cancel the scope around it to stop the work. */
  async perform(work: Work): Promise<Settlement> {
    if (work.request.type === 'attempt') this.kept.set(work.id, {});
    let end = await runActivity(work.label, work.request, optionsOf(this.project, work));
    let { settlement } = end;
    for (let missed = 0; end.timedOut && this.kept.has(work.id) && missed < MOST_MISSED;) {
      const worker = await this.findWorker(work, waitForKept(end.heardAt, Date.now()));
      if (worker === undefined) break;
      end = await this.offer(work, worker);
      settlement = afterRejoin(settlement, end.settlement);
      missed = end.heardAt === undefined ? missed + 1 : 0;
    }
    this.kept.delete(work.id);
    return settlement;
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
