export {
  ASSET_SIGNALS,
  type AssetStart,
  createAsset,
  delivered,
  nextDelivery,
  seenAfter,
  takeSignal,
} from './asset.js';
export { migrateAsset } from './migrate.js';
