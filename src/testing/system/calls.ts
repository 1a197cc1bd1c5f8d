// The two ways in which a workflow reaches others, with what Temporal promises of each.
import type { Signal } from '../../protocol/service.js';
import type { Execution } from './server.js';
import type { Workflow } from './workflow.js';

const ACTIVITY_TIMEOUT_MS = 15_000;
const RETRY_MS = 10_000;
const FROZEN_MS = 40_000;

const ignore = () => {};

/**
 * Reaches whichever execution has that id when the message arrives, and needs no worker. Messages keep no order.
 * Temporal drops one whose sender closes first.
 */
export function reach(
  from: Workflow,
  id: string,
  arrive: (receiver: Execution) => void,
  done: (found: boolean) => void = ignore,
  dropped = ignore,
): void {
  const { server } = from;
  const end = from.track(done);
  const send = () => {
    if (!from.isOpen) return dropped();
    const receiver = server.ifOpen(id);
    if (receiver) arrive(receiver);
    if (receiver && server.draw('signal_repeated', id)) server.later('signal', send);
    else end(receiver !== undefined);
  };
  server.later('signal', send);
}

export function sendSignal(from: Workflow, id: string, signal: Signal, done?: (found: boolean) => void): void {
  // The workflow may change the payload before it arrives.
  const json = JSON.stringify(signal);
  const copy = () => JSON.parse(json) as Signal;
  const dropped = () => from.server.emit({ type: 'signal_dropped', id, signal: copy() });
  reach(from, id, (receiver) => receiver.accept(copy()), done, dropped);
}

export interface ActivityCall<Result> {
  /** It happens at one instant, and may happen more than once. `undefined` is a failure. */
  perform: () => Result | undefined;
  /** Given `undefined` once the attempts are used up. */
  done?: (result: Result | undefined) => void;
  attempts?: number;
  /** The workflow may close without it. */
  unawaited?: true;
}

/** One of our own activities. It needs a worker, and is tried until its result is in or its workflow has closed. */
export function callActivity<Result>(from: Workflow, call: ActivityCall<Result>): void {
  const { server, id } = from;
  const { perform, done = ignore, attempts = Infinity } = call;
  const end = call.unawaited ? (result: Result | undefined) => from.resume(() => done(result)) : from.track(done);

  function attempt(count: number): void {
    const retry = (delay: number) =>
      server.clock.after(delay, () => (count < attempts ? attempt(count + 1) : end(undefined)));
    server.workers.offer('activity', () => {
      if (!from.isOpen) return;
      if (server.draw('activity_lost', id)) return retry(ACTIVITY_TIMEOUT_MS);
      if (server.draw('activity_late', id)) {
        server.clock.after(FROZEN_MS, perform);
        return retry(ACTIVITY_TIMEOUT_MS);
      }
      // A worker that has taken it up goes on, whatever becomes of the workflow.
      server.later('activity', () => {
        const result = perform();
        if (result === undefined) retry(RETRY_MS);
        else if (server.draw('result_lost', id)) retry(ACTIVITY_TIMEOUT_MS);
        else end(result);
      });
    });
  }
  attempt(1);
}
