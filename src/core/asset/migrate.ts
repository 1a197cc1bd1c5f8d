import { migrate } from '../../protocol/release.js';
import type { AssetState } from './asset.js';

export const migrateAsset = (state: AssetState): AssetState => migrate(`The asset "${state.name}"`, state, {});
