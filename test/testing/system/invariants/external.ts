// Calls to another application.
import { broken, type Invariant } from './invariant.js';

const instanceOf = ({ chain, call }) => `${chain} ${call.id.replace(/\/[\d.]+$/, '')}`;

export const aCallIsMadeOnceAndNeverLeftBehind: Invariant = () => {
  const made = new Set<string>();
  const open = new Map<string, { runId: string; chain: string }>();
  const terminated = new Set<string>();
  const leave = (runId: string, isOwn: (call) => boolean) => {
    if ([...open.values()].some(isOwn)) broken(runId, 'left a call to another application behind');
  };
  return {
    call_began(event) {
      // An id names the attempt, so a lost worker or a renewal that made the call again would repeat it.
      const attempt = `${event.chain} ${event.call.id}`;
      if (made.has(attempt)) broken(event.runId, `starts ${event.call.id} twice`);
      if (open.has(instanceOf(event))) broken(event.runId, `starts ${event.call.id} beside its last attempt`);
      made.add(attempt);
      open.set(instanceOf(event), event);
    },
    call_ended: (event) => open.delete(instanceOf(event)),
    continued: ({ id }) => leave(id, ({ runId, chain }) => runId === id && !terminated.has(chain)),
    pass_closed(event) {
      if (event.terminated) terminated.add(event.chain);
      else leave(event.runId, ({ chain }) => chain === event.chain);
    },
  };
};
