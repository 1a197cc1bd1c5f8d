// What a keeper puts in its outbox.
import { type Outbox, post, takeDeliveries } from '../../protocol/outbox.js';
import type { Alert, RunSummary } from '../../protocol/report.js';
import type { Release, Unwatch } from '../../protocol/run.js';
import type { Command, Turn } from './commands.js';
import type { Ledger, Outgoing } from './state.js';

const LETTERS_AT_ONCE = 1_000;

/** Has a workflow of its own call the DAG's callback, if it has one, until that succeeds. */
export function raiseAlert(
  { dag, outbox }: Ledger,
  name: 'onFailure' | 'onDeadline',
  about: RunSummary & Pick<Alert, 'text' | 'error'>,
  now: number,
): void {
  if (!dag.callbacks.includes(name)) return;
  const event = name === 'onFailure' ? 'failure' : 'deadline';
  const alert = { ...about, tasks: {}, event, owner: dag.owner } as const;
  const request = { type: 'callback', callback: { name }, alert } as const;
  // With the time in it, the id is not one that a deleted DAG of the same name has used.
  post(outbox, `${dag.id}/alert-${now}-${outbox.seq + 1}`, { type: 'alert', request });
}

/** Makes a command of each delivery that is due. The letters to one receiver are all of one type. */
export function sendLetters({ outbox }: Ledger, turn: Turn): void {
  for (const delivery of takeDeliveries(outbox, LETTERS_AT_ONCE)) {
    const { to, letters } = delivery;
    const { seq, item } = letters.at(-1)!;
    const releases = letters.flatMap(({ item }): Release | [] =>
      item.type === 'release' ? { token: item.token, failure: item.failure } : [],
    );
    const content = item.type === 'alert' ? item : ({ type: 'release', releases } as const);
    turn.commands.push({ ...content, receipt: { to, seq } } satisfies Command);
  }
}

/** The waits that have ended, and whose runs have yet to be told. */
export const unsentReleases = ({ letters }: Outbox<Outgoing>): Unwatch[] =>
  letters.flatMap(({ to, item }) => (item.type === 'release' ? { runId: to!, token: item.token } : []));
