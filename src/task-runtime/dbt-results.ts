// Reads dbt's run_results.json. Its exit status says too little: a selector that matches nothing exits 0.
import type { DbtCall } from '../define/spec/dbt-call.js';

export interface DbtResult {
  unique_id: string;
  status: string;
  message?: string | null;
  /** How many rows a test found. */
  failures?: number | null;
  compiled_code?: string | null;
  adapter_response?: { rows_affected?: number | null };
}

export interface DbtVerdict {
  errors: string[];
  warnings: string[];
  /** For each test that found rows, the query that gives them. Rows may be private, so they are not fetched. */
  queries: string[];
  rowsAffected?: number;
}

const PASSED = ['success', 'pass', 'no-op'];

export function judgeResults({ nodes }: DbtCall, results: DbtResult[]): DbtVerdict {
  const verdict: DbtVerdict = { errors: [], warnings: [], queries: [] };
  const byId = new Map(results.map((result) => [result.unique_id, result]));
  const skipped: string[] = [];
  for (const { id, name, isTest } of nodes) {
    const result = byId.get(id);
    if (!result) {
      verdict.errors.push(
        `dbt did not run ${name}. Run \`dbt parse\` with this task's target and vars, and deploy again.`,
      );
      continue;
    }
    const { status, message, failures, compiled_code: query, adapter_response: response } = result;
    if (!isTest && (response?.rows_affected ?? -1) >= 0) verdict.rowsAffected = response!.rows_affected!;
    if (PASSED.includes(status)) continue;
    const foundRows = isTest && query && failures && status !== 'error';
    const text = foundRows
      ? `The test ${name} found ${failures} ${failures === 1 ? 'row' : 'rows'}.`
      : `${isTest ? 'The test ' : ''}${name} ended as ${status}: ${message?.trim()}`;
    (status === 'warn' ? verdict.warnings : status === 'skipped' ? skipped : verdict.errors).push(text);
    if (foundRows) verdict.queries.push(`The rows that ${name} found are given by:\n${query.trim()}`);
  }
  // A node is skipped because of another's failure, which says more.
  return verdict.errors.length > 0 ? verdict : { ...verdict, errors: skipped };
}
