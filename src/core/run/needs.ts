// Which outputs a task cannot do without. A task that was marked as a success may have none.
import { command } from './command-line.js';
import { instanceAt, nameAt, positionsOf, type LiveRun } from './live-run.js';
import { hasEnded, WHOLE } from './state.js';
import { producersOf } from './origins.js';
import { failure, type Ending } from './transitions.js';
import type { Node, InstanceRef } from './node.js';

/** Under any other rule, and in a teardown, the type of an input includes `undefined`. */
const isStrict = ({ spec }: Node): boolean => !spec.teardown && (spec.rule ?? 'all_success') === 'all_success';

/** Its code gives its output, so a mark can leave it with none. An approval's output is its decision, even a mark. */
export const givesOutput = ({ spec }: Pick<Node, 'spec'>): boolean => spec.kind !== 'approval' && !spec.waitFor;

/** The parents whose outputs it needs: `whole` ones for each of its instances, and `paired` ones item by item. */
function needsOf(run: LiveRun, node: Node): { whole: Node[]; paired: Node[] } {
  const { inputs = [], each = [], when = [] } = node.spec;
  const whole = when.map(({ task }) => run.nodes[task]!);
  const paired: Node[] = [];
  for (const input of isStrict(node) ? inputs : []) {
    for (const position of 'task' in input ? [input.task] : input.tasks) whole.push(run.nodes[position]!);
  }
  for (const source of each) {
    if (!('task' in source)) continue;
    const parent = run.nodes[source.task]!;
    if (!parent.record.items) whole.push(parent);
    else if (source.name !== undefined && isStrict(node)) paired.push(parent);
  }
  return { whole: whole.filter(givesOutput), paired };
}

/** A child that needs the output of this task or of its items, other than those that are `spared`. */
export function consumerOf(run: LiveRun, node: Node, spared?: Set<Node>): Node | undefined {
  return node.children.find((child) => !spared?.has(child) && Object.values(needsOf(run, child)).flat().includes(node));
}

function isMarkedBare({ node, item }: InstanceRef): boolean {
  const { state, decision, output } = instanceAt(node, item);
  return state === 'success' && decision?.action === 'marked' && !output && (item !== WHOLE || !node.record.items);
}

function firstMarkedBare(node: Node): InstanceRef | undefined {
  for (const item of positionsOf(node)) if (isMarkedBare({ node, item })) return { node, item };
  return undefined;
}

function lacks(ref: InstanceRef): Ending {
  const cause = `"${nameAt(ref.node, ref.item)}" was marked as a success with no output, and this task needs one.`;
  return failure('MissingOutput', `${cause} Mark it again with --output, or rerun it.`);
}

/** The failure of whatever needs all the output of `parent`, if a mark has left a gap in it. */
export function missingFrom(parent: Node): Ending | undefined {
  if (!hasEnded(parent.record.state) || !givesOutput(parent)) return undefined;
  // Every item of a consumer asks this.
  parent.markedBare ??= firstMarkedBare(parent) ?? false;
  return parent.markedBare ? lacks(parent.markedBare) : undefined;
}

/** A list where one value is expected, or the reverse. */
const hasOtherForm = ({ spec, record }: Node): boolean =>
  record.ranAs !== undefined && record.state === 'success' && !record.items !== !spec.each;

function misformed(run: LiveRun, node: Node): Ending | undefined {
  const producer = producersOf(run, node).find(hasOtherForm);
  if (!producer) return undefined;
  const change = producer.spec.each ? 'before it was mapped' : 'when it was mapped';
  return failure(
    'ReleaseError',
    `"${producer.spec.id}" ran ${change}. ${command(run, 'rerun', '--failed')} redoes it.`,
  );
}

/** The failure of an instance that would be given nothing where it needs an output, or one of another form. */
export function missingOutput(run: LiveRun, node: Node, item: number): Ending | undefined {
  const { whole, paired } = needsOf(run, node);
  const own = item === WHOLE ? undefined : paired.map((parent) => ({ node: parent, item })).find(isMarkedBare);
  return own ? lacks(own) : (whole.map(missingFrom).find(Boolean) ?? misformed(run, node));
}
