// What a Temporal user writes by hand: one promise and one activity for each task.
import { proxyActivities } from '@temporalio/workflow';
import { type GraphName, GRAPHS } from './shapes.js';

const { nothing, noteStart } = proxyActivities<{ nothing(id: string): Promise<void>; noteStart(): Promise<void> }>({
  startToCloseTimeout: '1 minute',
});

export async function baseline(name: GraphName): Promise<void> {
  const done = new Map<string, Promise<void>>();
  for (const { id, parents } of GRAPHS[name]()) {
    done.set(
      id,
      Promise.all(parents.map((parent) => done.get(parent))).then(() => nothing(id)),
    );
  }
  await Promise.all(done.values());
}

export const scheduled = (): Promise<void> => noteStart();
