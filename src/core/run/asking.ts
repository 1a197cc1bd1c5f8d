// An approval begins to wait. If its message is a function, a worker has first run that, as the same attempt.
import type { LiveRun } from './live-run.js';
import type { Node } from './node.js';
import { call } from './notices.js';
import { attemptsOf, WHOLE } from './state.js';
import { beginAttempt } from './transitions.js';

export function askForApproval(run: LiveRun, node: Node, message: string | undefined): void {
  const { spec, record } = node;
  beginAttempt(run, node, WHOLE, 'waiting');
  record.message = message;
  run.progressed = true;
  if (!spec.callbacks?.includes('onWaiting')) return;
  call(run, { name: 'onWaiting', taskId: spec.id }, { task: spec.id, attempt: attemptsOf(record), message });
}
