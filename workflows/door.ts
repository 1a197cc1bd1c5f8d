import { proxySinks, workflowInfo } from '@temporalio/workflow';
import { type Message, parseMessage, type Receiver } from '../src/protocol/messages.js';
import type { ObserverSinks } from '../src/protocol/observation.js';
import type { Signal } from '../src/protocol/service.js';

const { observer } = proxySinks<ObserverSinks>();

/** The message in a signal. If there is none, the worker prints a warning. */
export function readOrWarn<To extends Receiver>(to: To, signal: Signal): Message<To> | undefined {
  const message = parseMessage(to, signal);
  if (!('fault' in message)) return message;
  observer.warn(workflowInfo().workflowId, message.fault);
  return undefined;
}
