export { isGone, type LatestPass, nextAudit, type Suspect, suspectsOf, takeAudit } from './audit.js';
export { memoOf, type PoolMemo } from './memo.js';
export { migratePool, migratePoolMemo } from './migrate.js';
export {
  grant,
  holdersOf,
  waitersOf,
  newPool,
  nextGrant,
  type Notice,
  type OwnedClaim,
  type Pool,
  type PoolStart,
  takeMessage,
  undeliverable,
} from './pool.js';
