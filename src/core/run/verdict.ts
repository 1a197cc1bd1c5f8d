// Whether a task or item may start, from its branches and its rule. Nothing here changes the run.
import { canonical } from '../../base/json.js';
import type { Json } from '../../base/json.js';
import type { TaskState } from '../../protocol/report.js';
import { openHolders } from './holds.js';
import { missingFrom, missingOutput } from './needs.js';
import { outputOf, quote } from './outputs.js';
import { evaluateRule, parentResultOf, type ParentResult, type Tally } from './rules.js';
import { instanceAt, nameAt, parentResultsOf, type LiveRun } from './live-run.js';
import { hasEnded, WHOLE } from './state.js';
import { firstWith } from './notices.js';
import { failure, type Ending } from './transitions.js';
import type { Node, InstanceRef } from './node.js';

export type Judgement = 'wait' | 'start' | Ending;

export const ruleOf = ({ spec }: Node) => (spec.teardown ? 'all_done' : (spec.rule ?? 'all_success'));

/** The mapped tasks whose items are the parents of this task's items, one by one. */
export const pairedSources = (node: Node): Node[] => node.sources.filter((source) => source.record.items);

const ENDED_AS: Partial<Record<TaskState, string>> = {
  success: 'succeeded',
  skipped: 'was skipped',
  failed: 'failed',
  upstream_failed: 'is upstream_failed',
  cancelled: 'was cancelled',
};

export const describeEnd = ({ node, item }: InstanceRef): string =>
  `"${nameAt(node, item)}" ${ENDED_AS[instanceAt(node, item).state]}`;

function choicesOf(branch: Node): Set<string> {
  const output = outputOf(branch);
  const inline = (value: object): Json | undefined => ('json' in value ? (value.json as Json) : undefined);
  const json = 'list' in output ? (output.list.map(inline) as Json[]) : inline(output);
  return (branch.choices ??= new Set([json, ...(Array.isArray(json) ? json : [])].map(canonical)));
}

/** What tasks further up than its parents mean for it. */
function judgeHolds(node: Node): Judgement {
  if (!node.awaited && !node.approvals) return 'start';
  if (openHolders(node).length > 0) return 'wait';
  const refused = node.approvals?.find(({ record }) => record.state !== 'success');
  if (!refused) return 'start';
  const reason = `${describeEnd({ node: refused, item: WHOLE })}, and its parents ran under an earlier answer to that approval`;
  return { state: refused.record.state === 'skipped' ? 'skipped' : 'upstream_failed', passedOver: 'rule', reason };
}

/** What decides for the whole task, whatever its rule. */
export function judgeBranches(run: LiveRun, node: Node): Judgement {
  let judgement = judgeHolds(node);
  if (judgement !== 'start') return judgement;
  for (const { task, value } of node.spec.when ?? []) {
    const branch = run.nodes[task]!;
    const { state, output } = branch.record;
    if (!hasEnded(state)) judgement = 'wait';
    if (state !== 'success') continue;
    const missing = missingFrom(branch);
    if (missing) return missing;
    if (output && 'ref' in output && output.length !== undefined) {
      const fix = 'Choose the branch in a task of its own, with a small output.';
      return failure('BranchError', `The list from "${branch.spec.id}" is too large for when() to read. ${fix}`);
    }
    if ((branch.choices ?? choicesOf(branch)).has(canonical(value))) continue;
    const chosen = output && 'json' in output ? `returned ${quote(output.json)}` : 'did not return that';
    const reason = `it runs when "${branch.spec.id}" returns ${quote(value)}, and that task ${chosen}`;
    return { state: 'skipped', passedOver: 'branch', reason };
  }
  return judgement;
}

/** Whether the task needs all of a source that it also maps over. */
export function readsWhole(run: LiveRun, { spec }: Node, source: Node): boolean {
  const is = (position: number) => run.nodes[position] === source;
  if (spec.each?.some((each) => 'task' in each && each.whole && is(each.task))) return true;
  return spec.inputs?.some((input) => ('task' in input ? is(input.task) : input.tasks.some(is))) ?? false;
}

/** How the parents that all items share stand. */
export function sharedTally(run: LiveRun, node: Node): Tally {
  const tally = { ...node.tally };
  for (const source of pairedSources(node)) {
    if (!readsWhole(run, node, source)) for (const result of parentResultsOf(source)) tally[result]--;
  }
  return tally;
}

/** The first parent that has one of these standings. */
export function parentWith(node: Node, item: number, results: ParentResult[]): InstanceRef | undefined {
  const paired = item === WHOLE ? [] : pairedSources(node);
  const own = paired.find((source) => results.includes(parentResultOf(instanceAt(source, item).state)));
  if (own) return { node: own, item };
  const stands = (parent: Node) => parentResultsOf(parent).some((result) => results.includes(result));
  const parent = node.parents.find((other) => !paired.includes(other) && stands(other)) ?? paired.find(stands);
  if (!parent) return undefined;
  if (results.includes(parentResultOf(parent.record.state))) return { node: parent, item: WHOLE };
  const states = Object.keys(parent.itemCounts) as TaskState[];
  const state = states.find((state) => parent.itemCounts[state] && results.includes(parentResultOf(state)))!;
  // Every item of a child may ask this.
  return { node: parent, item: ((parent.firstItems ??= {})[state] ??= firstWith(parent, state)) };
}

export function judge(run: LiveRun, node: Node, item: number): Judgement {
  const branches = judgeBranches(run, node);
  if (branches !== 'start') return branches;
  const tally = item === WHOLE ? node.tally : sharedTally(run, node);
  if (item !== WHOLE) for (const source of pairedSources(node)) tally[parentResultOf(instanceAt(source, item).state)]++;
  const rule = ruleOf(node);
  const verdict = evaluateRule(rule, tally);
  if (verdict.decision === 'start') return missingOutput(run, node, item) ?? 'start';
  if (!('blame' in verdict)) return verdict.decision;
  const reason = `${describeEnd(parentWith(node, item, verdict.blame)!)}, and the rule ${rule} needs ${verdict.needs}`;
  return { state: verdict.decision, passedOver: 'rule', reason };
}
