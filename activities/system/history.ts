import type { Change } from '../../src/protocol/history.js';
import { fileChanges } from '../../src/store/history.js';
import type { Store } from '../../src/store/store.js';

export const historyActivities = (store: Store) => ({
  fileChanges: (project: string, changes: Change[]) => fileChanges(store, project, changes),
});
