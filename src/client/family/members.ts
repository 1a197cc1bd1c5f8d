// Finds the DAGs that a selector names.
import { TempodagError } from '../../base/errors.js';
import { isGlob } from '../../base/globs.js';
import { suggest } from '../../base/suggest.js';
import { refuse } from '../../core/keeper/index.js';
import type { ClientContext } from '../../temporal/context.js';
import { mapCalls } from '../../temporal/map-calls.js';
import { matcherOf, matchesNothing, nameSome } from '../read/globs.js';
import { listDags, type ListedDag, openDag } from '../read/open-dag.js';
import type { FamilySelector } from '../types/index.js';

export interface Member extends ListedDag {
  dagId: string;
  /** By its own id, and not by a glob, tag or owner alone. */
  isNamed: boolean;
}

const idOf = ({ ledger }: ListedDag): string => ledger.dag.id;
const isTexts = (value: unknown) =>
  Array.isArray(value) && value.every((text) => typeof text === 'string' && !/^!?\s*$/.test(text));

/** An empty list or a misspelt name must not stand for every DAG. */
function check(selector: FamilySelector): void {
  const { ids, tags, owner, ...others } = selector;
  const [stray] = Object.keys(others);
  if (stray !== undefined) refuse(`\`${stray}\` does not choose DAGs. Use ids, tags or owner.`);
  if (![ids ?? [], tags ?? [], owner === undefined ? [] : [owner]].every(isTexts))
    refuse('`ids` and `tags` are lists of text, and `owner` is text. None of them may be empty text.');
  if (ids?.length === 0 || (!ids && !tags?.length && owner === undefined))
    refuse("Name at least one DAG, glob, tag or owner. For every DAG, use '*'.");
}

async function matchIds(ctx: ClientContext, ids: readonly string[]): Promise<Member[]> {
  const wanted = ids.filter((id) => !id.startsWith('!'));
  const globs = wanted.length > 0 ? wanted.filter(isGlob) : ['*'];
  const listed = globs.length > 0 ? await listDags(ctx) : [];
  const members = new Map<string, Member>();
  for (const glob of globs) {
    const matches = matcherOf(glob);
    const matched = listed.filter((dag) => matches(idOf(dag)));
    if (matched.length === 0) throw matchesNothing(glob, listed.map(idOf), ctx.address);
    for (const dag of matched) members.set(idOf(dag), { ...dag, dagId: idOf(dag), isNamed: false });
  }
  const named = [...new Set(wanted.filter((id) => !isGlob(id)))];
  for (const { ledger, paused } of await mapCalls(named, (dagId) => openDag(ctx, dagId)))
    members.set(ledger.dag.id, { ledger, paused, dagId: ledger.dag.id, isNamed: true });

  const all = [...members.keys()].sort();
  for (const glob of ids.filter((id) => id.startsWith('!'))) {
    const matched = all.filter(matcherOf(glob.slice(1)));
    // A misspelling would act on the very DAG that was to be spared.
    if (matched.length === 0) throw new TempodagError('not_found', `"${glob}" leaves out none of ${nameSome(all)}.`);
    for (const dagId of matched) members.delete(dagId);
  }
  if (members.size === 0) throw new TempodagError('not_found', `That leaves out all of ${nameSome(all)}.`);
  return all.flatMap((dagId) => members.get(dagId) ?? []);
}

function narrow(members: Member[], what: string, wanted: string, valuesOf: (member: Member) => string[]): Member[] {
  const kept = members.filter((member) => valuesOf(member).includes(wanted));
  if (kept.length > 0) return kept;
  const known = [...new Set(members.flatMap(valuesOf))].sort();
  const nearest = suggest(wanted, known);
  const hint = nearest
    ? `Did you mean "${nearest}"?`
    : known.length > 0
      ? `They have ${nameSome(known)}.`
      : 'They have none.';
  const among = nameSome(members.map(({ dagId }) => dagId));
  throw new TempodagError('not_found', `No DAG among ${among} has the ${what} "${wanted}". ${hint}`);
}

/** By id, and never none. */
export async function findMembers(ctx: ClientContext, selector: FamilySelector): Promise<Member[]> {
  check(selector);
  const { ids = ['*'], tags = [], owner } = selector;
  let members = await matchIds(
    ctx,
    ids.map((id) => id.trim()),
  );
  for (const tag of tags) members = narrow(members, 'tag', tag, ({ ledger }) => ledger.dag.tags);
  return owner === undefined
    ? members
    : narrow(members, 'owner', owner, ({ ledger }) => [ledger.dag.owner ?? []].flat());
}
