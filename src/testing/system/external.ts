import { EXTERNAL_GRACE_MS, type ExternalCall, type Returned } from '../../protocol/external.js';
import type { Workflow } from './workflow.js';

const TIMED_OUT: Returned = { error: { name: 'TimeoutError', message: 'It timed out.' }, retryable: true };

/** A call to another application, which goes on whatever becomes of our workers. Its run hears once how it ended. */
export class OtherApplication {
  private isOver = false;

  constructor(
    private readonly run: Workflow & { chain: string },
    private readonly call: ExternalCall,
    private readonly settle: (returned?: Returned) => void,
  ) {
    const { clock, conditions } = run.server;
    const { duration, returned } = conditions.answer(call);
    this.emit('call_began');
    clock.after(duration, () => this.end(returned));
    if (call.timeout !== undefined) clock.after(call.timeout, () => this.cancel(TIMED_OUT));
  }

  cancel(returned?: Returned): void {
    const { clock, conditions } = this.run.server;
    clock.after(Math.min(conditions.delay('signal'), EXTERNAL_GRACE_MS), () => this.end(returned));
  }

  private end(returned?: Returned): void {
    if (this.isOver) return;
    this.isOver = true;
    this.emit('call_ended', returned);
    this.settle(returned);
  }

  private emit(type: 'call_began' | 'call_ended', returned?: Returned): void {
    const { server, id: runId, chain } = this.run;
    server.emit({ type, runId, chain, call: this.call, returned });
  }
}
