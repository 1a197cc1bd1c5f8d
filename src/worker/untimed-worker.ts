import { Worker } from '@temporalio/worker';

/**
 * The SDK interrupts workflow code after 5 s by the wall clock, which can abort Node itself, and to do so it starts a
 * thread at each call into the sandbox. Our workflows hold no user code, so they get no such limit.
 */
export class UntimedWorker extends Worker {
  protected static override createWorkflowCreator(
    ...[bundle, options, logger]: Parameters<typeof Worker.createWorkflowCreator>
  ) {
    // Node's `vm` takes this as no timeout. The SDK's option cannot say that.
    return super.createWorkflowCreator(bundle, { ...options, isolateExecutionTimeoutMs: undefined as never }, logger);
  }
}
