// The faults of a project's last deploy, kept in the store for a UI that has no DAG files to load.
import { faultsKey } from '../../store/keys.js';
import type { ClientContext } from '../../temporal/context.js';
import type { Fault } from '../../protocol/fault.js';

export async function saveFaults({ store, project }: ClientContext, faults: Fault[]): Promise<void> {
  const key = faultsKey(project);
  await (faults.length > 0 ? store.put(key, JSON.stringify(faults)) : store.delete([key]));
}

export async function readFaults({ store, project }: ClientContext): Promise<Fault[]> {
  const saved = await store.get(faultsKey(project));
  return saved ? (JSON.parse(saved.toString()) as Fault[]) : [];
}
