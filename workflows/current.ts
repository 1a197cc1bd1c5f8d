// Today's workflow code. Freezing a release bundles this file.
export { tempodagAsset } from './asset/asset.js';
export { tempodagCall } from './call/call.js';
export { tempodagHistory } from './history/history.js';
export { tempodagKeeper } from './keeper/keeper.js';
export { tempodagPool } from './pool/pool.js';
export { tempodagRun } from './run/run.js';
export { tempodagTick } from './tick/tick.js';
