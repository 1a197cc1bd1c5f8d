import { type Envelope, type Request, REQUEST_SIGNAL } from '../../protocol/requests.js';
import { keeperId } from '../../protocol/names.js';
import { FORMAT } from '../../protocol/release.js';
import type { Signal } from '../../protocol/service.js';
import { callActivity, sendSignal } from './calls.js';
import type { Workflow } from './workflow.js';

export const requestSignal = (request: Request, id: string): Signal => ({
  name: REQUEST_SIGNAL,
  payload: { format: FORMAT, id, request } satisfies Envelope,
});

/** A workflow's request: by signal, or else by an activity that can revive the keeper. */
export function tellKeeper(from: Workflow, dagId: string, request: Request, done: (exists: boolean) => void): void {
  const signal = requestSignal(request, from.server.newId());
  const perform = () => from.server.signalKeeper(dagId, signal);
  sendSignal(from, keeperId(dagId), signal, (found) =>
    found ? done(true) : callActivity(from, { perform, done: (exists) => done(exists === true) }),
  );
}
