import type { Context } from 'hono';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { TempodagError } from '../base/errors.js';
import type { Problem, ProblemCode } from './wire.js';

export const STATUSES: Record<ProblemCode, ContentfulStatusCode> = {
  bad_input: 400,
  unauthorized: 401,
  forbidden: 403,
  read_only: 403,
  not_found: 404,
  too_large: 413,
  internal: 500,
  unreachable: 503,
  no_worker: 503,
};

export function problem(c: Context, code: ProblemCode, message: string): Response {
  return c.json({ error: { code, message } } satisfies Problem, STATUSES[code]);
}

export function answerFailure(error: Error, c: Context): Response {
  if (error instanceof TempodagError) return problem(c, error.code, error.message);
  console.error('%s %s failed:', c.req.method, c.req.path, error);
  return problem(c, 'internal', 'The UI server failed to answer. Its own output has the cause.');
}
