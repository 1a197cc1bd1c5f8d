// The ledger says that a run failed or warned, and only the run's own record says why.
import { within } from '../../base/within.js';
import { type Ledger, dateEntryOn, locate } from '../../core/keeper/index.js';
import type { AttentionItem } from '../../protocol/attention.js';
import type { RunReport } from '../../protocol/report.js';
import type { ClientContext } from '../../temporal/context.js';
import { mapCalls } from '../../temporal/map-calls.js';
import { reportRun } from './run-detail.js';

/** Each call reads the records of this many more items, the most urgent first, and waits this long for each. */
const READS = { most: 32, ms: 1500 };
const MESSAGE_CHARACTERS = 300;
/** A mark of tasks changes a pass without giving it a new number. */
const REMEMBERED_MS = 10 * 60_000;

interface Cause {
  message?: string;
  task?: string;
}

const remembered = new WeakMap<ClientContext, Map<string, Cause & { at: number }>>();

function causeIn({ state, error, tasks }: RunReport): Cause {
  const reports = Object.entries(tasks);
  if (state === 'success') {
    const [task, report] = reports.find(([, { warnings }]) => warnings) ?? [];
    return { task, message: task && `${task} warns: ${report?.warnings?.[0]}` };
  }
  if (error !== undefined) return { message: error };
  const failed = reports.filter(([, report]) => report.state === 'failed' && !report.failureAllowed);
  const [task, report] = failed[0] ?? [];
  const others = failed.length > 1 ? ` (and ${failed.length - 1} more)` : '';
  return { task, message: task && `${task}${others} failed${report?.error ? `: ${report.error}` : '.'}` };
}

function shorten(message: string): string {
  const line = message.slice(0, 4 * MESSAGE_CHARACTERS).replace(/\s+/g, ' ');
  return line.length > MESSAGE_CHARACTERS ? `${line.slice(0, MESSAGE_CHARACTERS - 1)}…` : line;
}

export async function addCauses(ctx: ClientContext, items: AttentionItem[], ledgers: Map<string, Ledger>) {
  const known = remembered.get(ctx) ?? new Map<string, Cause & { at: number }>();
  remembered.set(ctx, known);
  for (const [key, { at }] of known) if (Date.now() - at > REMEMBERED_MS) known.delete(key);

  let reads = 0;
  return mapCalls(items, async (item): Promise<AttentionItem> => {
    const { kind, root } = item;
    const ledger = root && ledgers.get(root.dagId);
    if (!ledger || (kind !== 'failed' && kind !== 'warning')) return item;
    const date = Date.parse(root.logicalDate);
    const { marked, refused } = dateEntryOn(ledger, date)?.run ?? {};
    if (marked ?? refused) return item;
    const { runId, pass } = locate(ledger, date);
    const key = `${runId} ${pass} ${ledger.bornAt} ${kind}`;
    if (!known.has(key) && reads++ < READS.most) {
      const reading = reportRun(ctx, runId, { detail: 'brief' }).then((run) => (run ? causeIn(run) : {}));
      const cause = await within<Cause>(READS.ms, reading);
      if (cause) known.set(key, { ...cause, message: cause.message && shorten(cause.message), at: Date.now() });
    }
    const { message = item.message, task } = known.get(key) ?? {};
    return { ...item, message, root: { ...root, ...(task !== undefined && { task }) } };
  });
}
