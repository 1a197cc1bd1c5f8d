export {
  ASSET_SIGNALS,
  type AssetStart,
  createAsset,
  delivered,
  nextDelivery,
  seenAfter,
  takeMessage,
} from './asset.js';
export { migrateAsset } from './migrate.js';
