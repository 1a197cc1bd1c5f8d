export {
  ASSET_SIGNALS,
  type AssetStart,
  createAsset,
  delivered,
  nextDeliveries,
  seenAfter,
  takeMessage,
} from './asset.js';
export { migrateAsset } from './migrate.js';
