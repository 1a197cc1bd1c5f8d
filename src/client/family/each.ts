// Checks a change for every DAG of a family, and only then makes it for any.
import { TempodagError } from '../../base/errors.js';
import { isRetired } from '../../core/keeper/index.js';
import { mapCalls } from '../../temporal/map-calls.js';
import type { MemberResult } from '../types/index.js';
import type { Excuse } from './excuses.js';
import type { Member } from './members.js';

const REFUSALS_SHOWN = 5;

export interface Change<Result> {
  /** Changes nothing, and throws what the change would. */
  check(dagId: string): Promise<unknown>;
  /** Without it, the check's results are the answer. */
  perform?: (dagId: string) => Promise<Result>;
  /** For a DAG whose check has failed: why that is no fault, if it only has nothing to do. */
  excuse?: Excuse;
}

/** A glob or tag reaches across the namespace, where another team's DAGs may have like names. */
export function outsiders(members: Member[], project: string): Map<string, string> {
  const hasOwn = members.some(({ ledger }) => ledger.project === project);
  const reasonFor = ({ ledger }: Member) => {
    if (isRetired(ledger)) return 'It is retired.';
    return hasOwn && ledger.project !== project ? `It belongs to the project "${ledger.project}".` : undefined;
  };
  return new Map(
    members.flatMap((member) => {
      const reason = member.isNamed ? undefined : reasonFor(member);
      return reason === undefined ? [] : [[member.dagId, reason] as const];
    }),
  );
}

const attempt = <Result>(call: Promise<Result>): Promise<{ result: Result } | { fault: TempodagError }> =>
  call.then(
    (result) => ({ result }),
    (error: unknown) => {
      if (error instanceof TempodagError) return { fault: error };
      throw error;
    },
  );

function refusalOf(
  refusals: { dagId: string; fault: TempodagError }[],
  total: number,
  isUnanimous: boolean,
): TempodagError {
  const [{ fault: first }] = refusals as [(typeof refusals)[number]];
  // Then the request is at fault, and no one DAG.
  if (isUnanimous && refusals.every(({ fault }) => fault.message === first.message)) return first;
  const lines = refusals
    .slice(0, REFUSALS_SHOWN)
    .map(({ dagId, fault }) => `\n  ${dagId}: ${fault.message.replaceAll('\n', ' ')}`);
  const more = refusals.length > lines.length ? `\n  and ${refusals.length - lines.length} more` : '';
  const title = `Nothing was changed, since ${refusals.length} of ${total} DAGs cannot take that. Mend it, or leave one out as in '!${refusals[0]!.dagId}'.`;
  return new TempodagError(first.code, title + lines.join('') + more, { cause: first });
}

export async function changeEach<Result>(
  members: Member[],
  leftOut: Map<string, string>,
  { check, perform, excuse }: Change<Result>,
): Promise<MemberResult<Result>[]> {
  const results = new Map<string, MemberResult<Result>>();
  for (const [dagId, passedOver] of leftOut) results.set(dagId, { dagId, passedOver });
  const tried = await mapCalls(
    members.filter(({ dagId }) => !leftOut.has(dagId)),
    async (member) => ({ ...member, ...(await attempt(check(member.dagId))) }),
  );
  if (tried.length === 0)
    throw new TempodagError('not_found', 'Every DAG that matches is retired. Deploy one to bring it back.');

  const faulty = tried.filter((one) => 'fault' in one);
  for (const { dagId, ledger, fault } of faulty) {
    const passedOver = ['bad_input', 'not_found'].includes(fault.code) ? excuse?.(ledger) : undefined;
    if (passedOver !== undefined) results.set(dagId, { dagId, passedOver });
  }
  const refusals = faulty.filter(({ dagId }) => !results.has(dagId));
  const isUnanimous = faulty.length === tried.length;
  if (refusals.length > 0 || isUnanimous)
    throw refusalOf(refusals.length > 0 ? refusals : faulty, tried.length, isUnanimous);

  await mapCalls(
    tried.filter((one) => 'result' in one),
    async ({ dagId, result }) => {
      const done = perform ? await attempt(perform(dagId)) : { result: result as Result };
      results.set(dagId, 'fault' in done ? { dagId, error: done.fault.message } : { dagId, ...done });
    },
  );
  return members.map(({ dagId }) => results.get(dagId)!);
}
