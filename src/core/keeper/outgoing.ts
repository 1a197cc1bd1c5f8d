// What a keeper puts in its outbox.
import { type Outbox, post, receiptOf, RECEIVERS_AT_ONCE, takeDeliveries } from '../../protocol/outbox.js';
import type { Alert, RunSummary } from '../../protocol/report.js';
import type { Release, Unwatch } from '../../protocol/run.js';
import type { ReleaseDelivery, Turn } from './commands.js';
import type { Ledger, Outgoing } from './state.js';
import type { CorrectionsMessage, Notice } from '../../protocol/corrections.js';

const LETTERS_AT_ONCE = 1_000;
/** A workflow's own signal costs it two events and the server several writes, so an activity signals more runs than `alone`. */
const RUNS_RELEASED = { alone: 10, atOnce: 1_000 };
const EVENTS = { onFailure: 'failure', onDeadline: 'deadline', onWarning: 'warning' } as const;

/** Has a workflow of its own call the DAG's callback, if it has one, until that succeeds. */
export function raiseAlert(
  { dag, outbox }: Ledger,
  name: keyof typeof EVENTS,
  about: RunSummary & Pick<Alert, 'text' | 'error'>,
  now: number,
): void {
  if (!dag.callbacks.includes(name)) return;

  const alert = { ...about, tasks: {}, event: EVENTS[name], owner: dag.owner } as const;
  const request = { type: 'callback', callback: { name }, alert } as const;
  // With the time in it, the id is not one that a deleted DAG of the same name has used.
  post(outbox, `${dag.id}/alert-${now}-${outbox.seq + 1}`, { type: 'alert', request });
}

function messageOf({ dag, readers }: Ledger, items: Outgoing[]): CorrectionsMessage {
  const message: CorrectionsMessage = { from: dag.id };
  for (const { type, ...content } of items) {
    if (type === 'notice') (message.notices ??= []).push(content as Notice);
    else Object.assign(message, content);
  }
  return message.notices ? { ...message, unsettled: readers?.told } : message;
}

/** Makes a command of each delivery that is due. A receiver is a run, an alert's workflow or another keeper. */
export function sendLetters(ledger: Ledger, turn: Turn): void {
  // Releases that are on their way leave others their room.
  const runs = Math.min(new Set(unsentReleases(ledger.outbox).map(({ runId }) => runId)).size, RUNS_RELEASED.atOnce);
  const mostReceivers = ({ type }: Outgoing) => (type === 'release' ? RUNS_RELEASED.atOnce : RECEIVERS_AT_ONCE + runs);
  const deliveries: ReleaseDelivery[] = [];
  for (const delivery of takeDeliveries(ledger.outbox, LETTERS_AT_ONCE, mostReceivers)) {
    const [receipt, items] = [receiptOf(delivery), delivery.letters.map(({ item }) => item)];
    const last = items.at(-1)!;
    if (last.type === 'alert') turn.commands.push({ ...last, receipt });
    else if (last.type !== 'release')
      turn.commands.push({ type: 'tell_keeper', receipt, message: messageOf(ledger, items) });
    else deliveries.push({ receipt, releases: items.map(({ type, ...release }) => release as Release) });
  }
  if (deliveries.length > RUNS_RELEASED.alone) turn.commands.push({ type: 'release_many', deliveries });
  else for (const delivery of deliveries) turn.commands.push({ type: 'release', ...delivery });
}

/** The waits that have ended, and whose runs have yet to be told. */
export const unsentReleases = ({ letters }: Outbox<Outgoing>): Unwatch[] =>
  letters.flatMap(({ to, item }) => (item.type === 'release' ? { runId: to!, token: item.token } : []));
