import type { Context } from 'hono';
import { z } from 'zod';
import { TempodagError } from '../base/errors.js';
import { parseJson } from '../base/json.js';
import { RUN_STATES } from '../protocol/report.js';
import { BY_URGENCY } from './urgency.js';

// Objects are strict: a misspelt `dryRun` must not start real work.

const text = z.string().trim().min(1);
const tasks = z.array(z.string().min(1)).min(1);
const count = (least: number, most = Number.MAX_SAFE_INTEGER) =>
  text.transform(Number).pipe(z.int().min(least).max(most));

const runFilter = {
  date: text.optional(),
  from: text.optional(),
  to: text.optional(),
  state: z.string().trim().toLowerCase().pipe(z.enum(RUN_STATES)).optional(),
  stale: z.stringbool().optional(),
};

/** `dagId` may be a glob. */
export const DagsQuery = z.strictObject({ dagId: text.optional(), tag: text.optional(), owner: text.optional() });
export const RunsQuery = z.strictObject({
  ...runFilter,
  ...DagsQuery.shape,
  limit: count(1).optional(),
  times: z.stringbool().optional(),
});
export const DeploysQuery = z.strictObject({ listed: z.stringbool().optional() });
export const GridQuery = z.strictObject({ ...runFilter, limit: count(1, 200).default(25) });
export const HistoryQuery = z.strictObject({
  dagId: text.optional(),
  date: text.optional(),
  since: text.optional(),
  limit: count(1).optional(),
});
export const AttentionQuery = z.strictObject({
  dagId: text.optional(),
  owner: text.optional(),
  causes: z.stringbool().optional(),
});
export const UnrunQuery = z.strictObject({ dagId: text.optional(), date: text.optional() });
export const StatsQuery = z.strictObject({ from: text.optional(), to: text.optional(), limit: count(1).optional() });
export const DagQuery = z.strictObject({ dagId: text.optional() });

export const StatusQuery = z.strictObject({
  rerun: count(0).optional(),
  detail: z.enum(['brief', 'history', 'full']).optional(),
});

export const PassQuery = z.strictObject({ rerun: count(0).optional() });

export const ItemsQuery = PassQuery.extend({
  state: z.string().trim().toLowerCase().pipe(z.enum(BY_URGENCY)).optional(),
  search: z.string().trim().toLowerCase().default(''),
  offset: count(0).default(0),
  limit: count(0, 1000).default(100),
});

export const LogsQuery = z.strictObject({
  attempt: count(1).optional(),
  rerun: count(0).optional(),
  follow: z.stringbool().optional(),
});

/** The pass that the caller saw. */
const rerun = z.int().min(0).optional();

export const Author = z.object({ by: z.string().trim().optional(), note: z.string().optional() });
export const Nothing = z.strictObject({});
export const SignIn = z.strictObject({ token: text });
export const Trigger = z.strictObject({ id: text.optional(), date: text.optional(), params: z.json().optional() });
export const Cancel = z.strictObject({ rerun });
export const Approve = z.strictObject({ reject: z.boolean().optional(), attempt: z.int().min(1).optional(), rerun });
export const Emit = z.strictObject({ id: text.optional(), data: z.json().optional() });

const dates = z.union([text, z.strictObject({ from: text, to: text })], 'Expected a date, or { "from", "to" }');

export const Rerun = z.strictObject({
  dates: dates.optional(),
  rerun,
  tasks: tasks.optional(),
  failed: z.boolean().optional(),
  stale: z.boolean().optional(),
  maxActive: z.int().min(1).optional(),
  only: z.boolean().optional(),
  upstream: z.boolean().optional(),
  dryRun: z.boolean().optional(),
});

export const Mark = z.strictObject({
  dates,
  rerun,
  as: z.enum(['success', 'failed']),
  output: z.json().optional(),
  tasks: tasks.optional(),
  dryRun: z.boolean().optional(),
});

export const Backfill = z.strictObject({
  from: text,
  to: text,
  reprocess: z.enum(['none', 'failed', 'all']).optional(),
  maxActive: z.int().min(1).optional(),
  intervalsPerRun: z.int().min(1).optional(),
  reverse: z.boolean().optional(),
  params: z.json().optional(),
  /** How many intervals the caller saw in the preview. */
  total: z.int().min(0).optional(),
  dryRun: z.boolean().optional(),
});

export const readQuery = <T>(c: Context, schema: z.ZodType<T>): T => check(schema, c.req.query(), 'query');

/** An empty body counts as `{}`. */
export async function readBody<T>(c: Context, schema: z.ZodType<T>): Promise<T> {
  const [stray] = Object.keys(c.req.query());
  if (stray) throw new TempodagError('bad_input', `An action takes "${stray}" in its JSON body, not in the query.`);
  const body = await c.req.text();
  let value: unknown;
  try {
    value = parseJson(body.trim() || '{}');
  } catch (error) {
    if (error instanceof RangeError) throw new TempodagError('bad_input', error.message);
    throw new TempodagError('bad_input', `The request's body is not JSON: ${(error as Error).message}`);
  }
  return check(schema, value, 'body');
}

function check<T>(schema: z.ZodType<T>, value: unknown, part: string): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const faults = result.error.issues.map(({ path, message }) => `${[part, ...path].join('.')}: ${message}.`);
  throw new TempodagError('bad_input', faults.slice(0, 10).join(' '));
}
