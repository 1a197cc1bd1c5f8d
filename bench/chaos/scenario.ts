// What the DAGs in `dags.ts` must do over a number of days.
import type { Expected, Instance } from './evidence.js';

export const DAG_IDS = ['orders', 'events', 'report', 'audit'];
/** The runs that the asset starts come on top. */
export const RUNS_A_DAY = 3;

export const dayAt = (position: number): string => new Date(Date.UTC(2000, 0, 1 + position)).toISOString().slice(0, 10);

const runOn = (dagId: string, day: number) => `${dagId}/${dayAt(day)}T00:00:00.000Z`;

function instancesOn(day: number): Expected['instances'] {
  const instances: Expected['instances'] = [];
  function add(dagId: string, task: string, parents: Instance[], index?: number): Instance {
    const instance = { runId: runOn(dagId, day), task, index };
    instances.push({ ...instance, parents });
    return instance;
  }
  const map = (dagId: string, task: string, parents: Instance[]) =>
    parents.map((parent, index) => add(dagId, task, [parent], index));
  const list = (landed: Instance, dagId: string, length: number) =>
    Array<Instance>(length).fill(add(dagId, 'list', [landed]));

  const orders = add('orders', 'landed', []);
  const total = add('orders', 'total', map('orders', 'store', map('orders', 'price', list(orders, 'orders', 3))));
  const events = add('events', 'landed', []);
  for (let index = 0, step = events; index < 12; index++) step = add('events', `step${index}`, [step]);
  const load = add('events', 'load', map('events', 'parse', list(events, 'events', 10)));
  const past = day > 0 ? [{ runId: runOn('report', day - 1), task: 'publish' }] : [];
  add('report', 'publish', [add('report', 'draw', [total, load]), ...past]);
  return instances;
}

export function expectedOver(days: number): Expected {
  const instances = Array.from({ length: days }, (_, day) => instancesOn(day)).flat();
  return {
    runIds: [...new Set(instances.map(({ runId }) => runId))],
    instances,
    asset: { producer: 'orders', consumer: 'audit' },
    // Runs of `report` that wait on their past lend their places, so more than its limit may be open.
    places: { orders: 6, events: 6, audit: 1 },
    pool: { tasks: ['price', 'load'], slots: 4 },
  };
}
