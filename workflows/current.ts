// Today's workflow code. Freezing a release bundles this file.
export { tempodagAsset } from './asset.js';
export { tempodagCall } from './call.js';
export { tempodagKeeper } from './keeper.js';
export { tempodagPool } from './pool.js';
export { tempodagRun } from './run.js';
export { tempodagTick } from './tick.js';
