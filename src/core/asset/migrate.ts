import { asUnsent } from '../../protocol/outbox.js';
import { migrate, type Steps } from '../../protocol/release.js';
import type { EventsRequest } from '../../protocol/requests.js';
import { refusingDamage } from '../../protocol/stored.js';
import type { AssetState } from './asset.js';

interface Format1 extends Omit<AssetState, 'outbox'> {
  seq: number;
  consumers: { dagId: string; seq: number }[];
  outbox: EventsRequest['events'];
}

const STEPS: Steps<AssetState> = {
  1(old) {
    const { seq, consumers, outbox, ...state } = old as unknown as Format1;
    const letters = outbox.map(({ seq, event }) => ({ seq, item: event }));
    return { ...state, outbox: { seq, letters, subscribers: consumers.map(({ dagId, seq }) => ({ to: dagId, seq })) } };
  },
};

/** Nothing is on its way from an asset that has only been stored. */
export const migrateAsset = refusingDamage('The state of an asset', (stored: AssetState): AssetState => {
  const state = migrate(`The asset "${stored.name}"`, stored, STEPS);
  return { ...state, outbox: asUnsent(state.outbox) };
});
