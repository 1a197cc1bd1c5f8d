import { serverNow } from '../../base/clock.js';
import type { Change, HistoryEntry } from '../../protocol/history.js';
import type { ClientContext } from '../../temporal/context.js';
import { readChanges } from '../../temporal/history.js';
import { readKeeper } from '../../temporal/keeper.js';
import { parseDuration } from '../../timetable/duration.js';
import type { HistoryFilter } from '../types/index.js';
import { resolveRun } from './dates.js';
import { openDag } from './open-dag.js';
import { refuse } from '../../core/keeper/index.js';

/** A DAG can be operated from anywhere in its namespace, and its changes all go to the history of its own project. */
export async function projectOf(ctx: ClientContext, dagId: string | undefined): Promise<string> {
  return (dagId === undefined ? undefined : await readKeeper(ctx.temporal, dagId))?.state.project ?? ctx.project;
}

function entriesOf({ dags = [], ...entry }: Change): HistoryEntry[] {
  const changed = dags.filter(({ action }) => action !== 'unchanged');
  if (changed.length === 0) return [entry];
  return changed.map(({ dagId, action, version }) => ({ ...entry, dagId, deployed: action, version }));
}

const covers = ({ logicalDate, from = logicalDate, to = logicalDate }: HistoryEntry, date: string): boolean =>
  from !== undefined && to !== undefined && from <= date && date <= to;

export async function history(ctx: ClientContext, filter: HistoryFilter): Promise<HistoryEntry[]> {
  const { dagId, date, since, limit = Infinity } = filter;
  if (!(limit >= 1)) refuse('The limit must be 1 or more.');
  const from = since === undefined ? 0 : Math.max(0, serverNow() - parseDuration(since));
  let entries = (await readChanges(ctx, await projectOf(ctx, dagId), from)).flatMap(entriesOf);
  if (dagId !== undefined) entries = entries.filter((entry) => entry.dagId === dagId);
  if (date !== undefined) {
    const { ledger } = await openDag(ctx, dagId ?? refuse('A date belongs to one DAG. Name it too.'));
    const logicalDate = new Date(resolveRun(ledger, date).from).toISOString();
    entries = entries.filter((entry) => covers(entry, logicalDate));
  }
  // A DAG that was deleted has entries, and a misspelt one has none.
  if (dagId !== undefined && entries.length === 0 && !(await readKeeper(ctx.temporal, dagId))) {
    const ever = from > 0 && (await readChanges(ctx, ctx.project)).some((change) => change.dagId === dagId);
    if (!ever) await openDag(ctx, dagId);
  }
  return entries.slice(-limit);
}
