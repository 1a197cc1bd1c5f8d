import { DEFAULT_QUEUE } from '../../protocol/names.js';
import type { CallbackRequest } from '../../protocol/work.js';
import { Job } from './job.js';
import { tellKeeper } from './requests.js';
import type { Server } from './server.js';
import { Workflow } from './workflow.js';
import type { Redelivery } from '../../protocol/call.js';
import { afterTry, newsOf, type Settlement } from '../../core/run/index.js';

/** Stands where the `tempodagCall` that delivers an alert does. */
export class AlertWorkflow extends Workflow {
  readonly chain = this.server.newId();

  constructor(
    server: Server,
    id: string,
    private readonly request: CallbackRequest,
    tried?: Redelivery,
  ) {
    super(server, id);
    this.resume(() => (tried ? this.report(tried) : this.retry(undefined)));
  }

  protected read(): void {}

  protected decide(): void {}

  private report(state: Redelivery | undefined): void {
    const { server, request } = this;
    tellKeeper(this, request.alert.dagId, newsOf(this.id, request, state), (exists) => {
      if (!exists || state?.retryAt === undefined) return this.close('closed');
      const retry = this.track<void>(() => this.retry(state));
      server.clock.after(state.retryAt - server.now, retry);
    });
  }

  private retry(state: Redelivery | undefined): void {
    const { server, request } = this;
    const work = { id: 1, label: request.callback.name, queue: DEFAULT_QUEUE, request };
    const settle = (settlement: Settlement) => {
      server.emit({ type: 'work_settled', runId: this.id, chain: this.chain, work, settlement });
      if (!state && !settlement.stopped) return this.close('closed');
      this.report(settlement.stopped && afterTry(state, settlement.stopped, server.now));
    };
    const end = this.track(settle);
    new Job(this, work, (event) => event.type === 'settled' && end(event));
  }
}
