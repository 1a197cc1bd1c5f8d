import { serverNow } from '../../base/clock.js';
import { attentionItems, type Ledger, owed, queuedEntries } from '../../core/keeper/index.js';
import { ATTENTION_KINDS, type AttentionItem } from '../../protocol/attention.js';
import type { Fault } from '../../protocol/fault.js';
import type { ClientContext } from '../../temporal/context.js';
import { readKeeper } from '../../temporal/keeper.js';
import { mapCalls } from '../../temporal/map-calls.js';
import { cached } from '../../timetable/units.js';
import type { AttentionFilter } from '../types/index.js';
import { addCauses } from './attention-causes.js';
import { readFaults } from './faults.js';
import { listDags, type ListedDag, openDag } from './open-dag.js';
import { findUnserved } from './unserved.js';

function faultItem(project: string, message: string, more?: Partial<AttentionItem>): AttentionItem {
  return { kind: 'fault', project, message, blocks: [], blockedRuns: 0, blockedDags: [], ...more };
}

const describeFault = ({ file, taskId, cause, fix }: Fault) =>
  `${file} failed to load${taskId === undefined ? '' : `, at the task ${taskId}`}: ${cause} ${fix}`;

const hasWork = (ledger: Ledger, paused: boolean) =>
  ledger.active.length > 0 || (!paused && queuedEntries(ledger).length + owed(ledger, serverNow()).length > 0);

/** Each takes a call, and one is enough to raise the item. */
const KEEPERS_ASKED = 100;

/** A request that no worker has read is in no ledger yet, and only the keeper's own workflow shows it. */
async function withUnreadRequests({ temporal }: ClientContext, dags: ListedDag[]): Promise<Set<string>> {
  const ids = dags.slice(0, KEEPERS_ASKED).map(({ ledger }) => ledger.dag.id);
  const keepers = await mapCalls(ids, (id) => readKeeper(temporal, id));
  return new Set(ids.filter((_, position) => keepers[position]?.behind));
}

/** A project with no worker is one item, and only once some DAG has work for one. */
async function workerFaults(ctx: ClientContext, dags: ListedDag[]): Promise<AttentionItem[]> {
  const unservedOf = await findUnserved(ctx, dags);
  const idle = dags.filter(
    ({ ledger, paused }) => unservedOf(ledger)?.cause === 'no_worker' && !hasWork(ledger, paused),
  );
  const unread = await withUnreadRequests(ctx, idle);
  const items = new Map<string, AttentionItem>();
  for (const { ledger, paused } of dags) {
    const { project, dag } = ledger;
    const { cause, message = '' } = unservedOf(ledger) ?? {};
    if (cause === 'not_loaded') items.set(dag.id, faultItem(project, message, { dagId: dag.id, owner: dag.owner }));
    if (cause === 'no_worker' && (hasWork(ledger, paused) || unread.has(dag.id))) {
      cached(items, message, () => faultItem(project, message)).blockedDags.push(dag.id);
    }
  }
  return [...items.values()];
}

/** Within a kind, what holds up the most comes first, and then what is newest. */
const byUrgency = (a: AttentionItem, b: AttentionItem) =>
  ATTENTION_KINDS.indexOf(a.kind) - ATTENTION_KINDS.indexOf(b.kind) ||
  b.blockedRuns - a.blockedRuns ||
  Date.parse(b.lastLogicalDate ?? '') - Date.parse(a.lastLogicalDate ?? '') ||
  0;

export async function attention(ctx: ClientContext, filter: AttentionFilter): Promise<AttentionItem[]> {
  const [dags, faults] = await Promise.all([
    listDags(ctx),
    readFaults(ctx).catch((error: Error) => error),
    filter.dagId !== undefined && openDag(ctx, filter.dagId),
  ]);
  const all = [
    ...(await workerFaults(ctx, dags)),
    ...(faults instanceof Error
      ? [faultItem(ctx.project, `The store cannot be read. ${faults.message}`)]
      : faults.map((fault) => faultItem(ctx.project, describeFault(fault), { dagId: fault.dagId }))),
    ...attentionItems(dags, serverNow()),
  ];

  const owner = filter.owner?.trim().toLowerCase();
  const ledgers = new Map(dags.map(({ ledger }) => [ledger.dag.id, ledger]));
  const isChosen = (id: string | undefined) =>
    id === (filter.dagId ?? id) && (!owner || ledgers.get(id ?? '')?.dag.owner?.toLowerCase() === owner);
  const items = all.filter(({ dagId, blockedDags }) => [dagId, ...blockedDags].some(isChosen)).sort(byUrgency);
  return filter.causes === false ? items : addCauses(ctx, items, ledgers);
}
