import { same } from '../../../../src/core/keeper/same.js';
import { STRAY_PAYLOADS } from '../faults.js';
import { broken, type Invariant } from './invariant.js';

export const ourOwnMessagesCanBeRead: Invariant = () => ({
  signal_unreadable({ id, signal }) {
    if (!STRAY_PAYLOADS.some((stray) => same(stray, signal.payload))) broken(id, `could not read a ${signal.name}`);
  },
  answered({ dagId, answer }) {
    if (/malformed|knows no request|cannot use/.test(answer.refused ?? '')) broken(dagId, answer.refused);
  },
});
