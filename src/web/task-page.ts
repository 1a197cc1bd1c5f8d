import type { z } from 'zod';
import type { TaskReport } from '../protocol/report.js';
import type { ItemsQuery } from './input.js';
import { BY_URGENCY } from './urgency.js';
import type { TaskPage } from './wire.js';

const SHOWN_OUTPUT_BYTES = 64 * 1024;

/** Cuts a task's report down to what a page can poll: one page of items, and the size alone of a large output. */
export function pageOfTask({ items, output, ...task }: TaskReport, query: z.infer<typeof ItemsQuery>): TaskPage {
  const outputBytes = Buffer.byteLength(JSON.stringify(output) ?? '');
  const page: TaskPage = { ...task, ...(outputBytes > SHOWN_OUTPUT_BYTES ? { outputBytes } : { output }) };
  if (!items) return page;

  const search = query.search.normalize();
  const matched = items
    .filter(({ state, key }) => state === (query.state ?? state) && key.toLowerCase().normalize().includes(search))
    .sort((a, b) => BY_URGENCY.indexOf(a.state) - BY_URGENCY.indexOf(b.state));
  return { ...page, items: matched.slice(query.offset, query.offset + query.limit), itemsMatched: matched.length };
}
