import type { TriggerRule } from '../../protocol/plan.js';
import type { TaskState } from '../../protocol/report.js';

/** What rules tell apart. A parent that has not ended is `open`. */
export type ParentResult = 'success' | 'skipped' | 'failed' | 'upstream_failed' | 'open';

/** How many parents have each standing. A mapped parent counts once under each that its items have. */
export type Tally = Record<ParentResult, number>;

export type Verdict =
  | { decision: 'wait' | 'start' }
  /** `blame` holds the standings of the parents that caused it, and `needs` completes "its rule needs". */
  | { decision: 'skipped' | 'upstream_failed'; blame: ParentResult[]; needs: string };

export const emptyTally = (): Tally => ({ success: 0, skipped: 0, failed: 0, upstream_failed: 0, open: 0 });

export function parentResultOf(state: TaskState): ParentResult {
  if (state === 'cancelled') return 'upstream_failed';
  return state === 'success' || state === 'skipped' || state === 'failed' || state === 'upstream_failed'
    ? state
    : 'open';
}

/** If any parent has one of these standings, this is the decision. */
type Clause = [ParentResult[], 'start' | 'skipped' | 'upstream_failed'];

interface Rule {
  needs: string;
  /** Decided without waiting for the other parents. The first clause that holds wins. */
  early?: Clause[];
  /** Decided once all have ended. If no clause holds, the task starts. */
  late?: Clause[];
}

const BROKEN: ParentResult[] = ['failed', 'upstream_failed'];
const ifBroken: Clause = [BROKEN, 'upstream_failed'];
const ifSkipped: Clause = [['skipped'], 'skipped'];
const ifSucceeded: Clause = [['success'], 'start'];

const RULES: Record<TriggerRule, Rule> = {
  all_success: { needs: 'every parent to succeed', early: [ifBroken, ifSkipped] },
  all_failed: { needs: 'every parent to fail', early: [[['success', 'skipped'], 'skipped']] },
  all_skipped: { needs: 'every parent to be skipped', early: [[['success', ...BROKEN], 'skipped']] },
  all_done: { needs: 'every parent to end' },
  all_done_min_one_success: {
    needs: 'a parent to succeed and none to be skipped',
    early: [ifSkipped],
    late: [ifSucceeded, ifBroken],
  },
  one_success: { needs: 'a parent to succeed', early: [ifSucceeded], late: [ifBroken, ifSkipped] },
  one_failed: { needs: 'a parent to fail', early: [[BROKEN, 'start']], late: [[['success', 'skipped'], 'skipped']] },
  one_done: {
    needs: 'a parent to succeed or fail',
    early: [[['success', 'failed'], 'start']],
    late: [[['skipped', 'upstream_failed'], 'skipped']],
  },
  none_failed: { needs: 'no parent to fail', early: [ifBroken] },
  none_failed_min_one_success: {
    needs: 'a parent to succeed and none to fail',
    early: [ifBroken],
    late: [ifSucceeded, ifSkipped],
  },
  none_skipped: { needs: 'no parent to be skipped', early: [ifSkipped] },
  always: { needs: 'nothing', early: [[['open'], 'start']] },
};

/** What a task does, given how its parents stand. One with no parents starts under every rule. */
export function evaluateRule(rule: TriggerRule, tally: Tally): Verdict {
  const { needs, early, late } = RULES[rule];
  const holds = ([results]: Clause) => results.some((result) => tally[result] > 0);
  const clause = early?.find(holds) ?? (tally.open > 0 ? undefined : late?.find(holds));
  if (!clause) return { decision: tally.open > 0 ? 'wait' : 'start' };
  const [blame, decision] = clause;
  return decision === 'start' ? { decision } : { decision, blame, needs };
}
