import { WORKFLOW_TYPES } from '../src/protocol/names.js';
import { FORMAT } from '../src/protocol/release.js';
import * as current from './current.js';
import { byRelease } from './handover.js';
import { FROZEN } from './releases/index.js';

const releases = { ...FROZEN, [FORMAT]: current };

export const tempodagAsset = byRelease(releases, WORKFLOW_TYPES.asset);
export const tempodagCall = byRelease(releases, WORKFLOW_TYPES.call);
export const tempodagHistory = byRelease(releases, WORKFLOW_TYPES.history);
export const tempodagKeeper = byRelease(releases, WORKFLOW_TYPES.keeper);
export const tempodagPool = byRelease(releases, WORKFLOW_TYPES.pool);
export const tempodagRun = byRelease(releases, WORKFLOW_TYPES.run);
export const tempodagTick = byRelease(releases, WORKFLOW_TYPES.tick);
