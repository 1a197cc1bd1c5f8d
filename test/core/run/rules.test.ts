import { expect, test } from 'vitest';
import { emptyTally, evaluateRule, parentResultOf } from '../../../src/core/run/rules.js';
import { TRIGGER_RULES } from '../../../src/protocol/plan.js';

test.each([
  ['all_success', ['success', 'running'], 'wait'],
  ['all_success', ['failed', 'running'], 'upstream_failed'],
  ['all_success', ['skipped', 'failed'], 'upstream_failed'],
  ['all_success', ['cancelled'], 'upstream_failed'],
  ['all_failed', ['failed', 'upstream_failed'], 'start'],
  ['all_failed', ['skipped', 'running'], 'skipped'],
  ['all_skipped', ['failed', 'pending'], 'skipped'],
  ['all_done', ['failed', 'skipped'], 'start'],
  ['all_done', ['failed', 'up_for_retry'], 'wait'],
  ['all_done_min_one_success', ['success', 'running'], 'wait'],
  ['all_done_min_one_success', ['failed'], 'upstream_failed'],
  ['one_success', ['success', 'running'], 'start'],
  ['one_success', ['skipped', 'failed'], 'upstream_failed'],
  ['one_failed', ['upstream_failed', 'running'], 'start'],
  ['one_done', ['upstream_failed', 'running'], 'wait'],
  ['none_failed', ['skipped', 'success'], 'start'],
  ['none_failed_min_one_success', ['skipped'], 'skipped'],
  ['none_skipped', ['failed', 'success'], 'start'],
  ['always', ['pending'], 'start'],
])('%s after %s gives %s', (rule, upstream, expected) => {
  const tally = emptyTally();
  for (const state of upstream) tally[parentResultOf(state)]++;
  expect(evaluateRule(rule, tally).decision).toBe(expected);
});

test.each(TRIGGER_RULES)('a task with no parents starts under %s', (rule) => {
  expect(evaluateRule(rule, emptyTally()).decision).toBe('start');
});
