import type { Message } from '../../protocol/messages.js';
import type { RunEvent } from './driver.js';

/** What a message means to the pass that pools know as `ownChain`, if anything. */
export function eventOf({ name, payload }: Message<'run'>, ownChain: string): RunEvent | undefined {
  switch (name) {
    case 'orders':
      return { type: name, ...payload };
    case 'released':
      return { type: name, releases: [{ token: payload }] };
    case 'releases':
      return { type: 'released', releases: payload };
    case 'buildMissing':
      return { type: 'build_missing', build: payload };
    case 'forsaken':
      return { type: 'upstream_deleted', token: payload };
    case 'lineClosed':
      return { type: 'line_closed', id: payload };
    // The job goes on, so only the driver has anything to do.
    case 'kept':
      return undefined;
    case 'granted': {
      const { chain, ...grant } = payload;
      return chain === ownChain ? { type: name, ...grant } : undefined;
    }
  }
}
