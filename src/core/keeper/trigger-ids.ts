// Triggers that came with an id: each counts once, and is followed to the pass that runs it.
import { LIMITS } from '../../base/limits.js';
import type { TriggerRequest } from '../../protocol/requests.js';
import { activeIn, withdraw } from './demand.js';
import { onlyDate } from './entry.js';
import { cancel, trigger } from './operator.js';
import { refuse, showDate } from './refusals.js';
import { refuseIfRetired } from './retirement.js';
import type { KnownTrigger, Ledger } from './state.js';
import { runsIn } from './timeline.js';

export const knownTrigger = ({ triggers }: Ledger, id: string | undefined): KnownTrigger | undefined =>
  triggers?.find((known) => known.id === id);

function runOn(ledger: Ledger, date: number) {
  const [entry] = runsIn(ledger, onlyDate(date));
  return { entry, demand: entry?.run?.demand, active: entry && activeIn(ledger, entry)[0] };
}

/** Whether its pass is queued or running. */
export const isOpenTrigger = (ledger: Ledger, { date, pass, queued }: KnownTrigger): boolean =>
  queued ?? (pass !== undefined && runOn(ledger, date).active?.pass === pass);

/** A trigger that has left the queue has been admitted, or else was called off. */
export function followTriggers(ledger: Ledger): void {
  for (const known of ledger.triggers ?? []) {
    if (!known.queued) continue;
    const { demand, active } = runOn(ledger, known.date);
    if (demand?.triggered) continue;
    delete known.queued;
    if (active?.slot.run?.demand?.triggered && !active.stop) known.pass = active.pass;
  }
}

/** The earlier trigger that this one repeats. An id that is used for something else is refused. */
export function repeatedTrigger(ledger: Ledger, { once }: Pick<TriggerRequest, 'once'>): KnownTrigger | undefined {
  const known = knownTrigger(ledger, once?.id);
  if (!known || !once || (known.params === once.params && (once.date ?? known.date) === known.date)) return known;
  const other = known.params === once.params ? 'another date' : 'other params';
  return refuse(
    `That id has already triggered "${ledger.dag.id}" at ${showDate(ledger, known.date)}, with ${other}. ` +
      'Nothing was started. Give each different trigger an id of its own.',
  );
}

export function triggerOnce(ledger: Ledger, request: TriggerRequest, now: number): { date: number; repeated?: true } {
  const earlier = repeatedTrigger(ledger, request);
  if (earlier) return { date: earlier.date, repeated: true };
  refuseIfRetired(ledger);
  // Otherwise one that was called off would be taken for a part of this.
  followTriggers(ledger);
  const date = trigger(ledger, request, now);
  if (!request.once) return { date };
  const { demand, active } = runOn(ledger, date);
  const place = demand?.triggered ? { queued: true as const } : { pass: active?.pass };
  const triggers = (ledger.triggers ??= []);
  triggers.push({ id: request.once.id, params: request.once.params, date, ...place });
  while (triggers.length > LIMITS.triggerIds) {
    const oldest = triggers.findIndex((known) => !isOpenTrigger(ledger, known));
    if (oldest < 0 || oldest >= triggers.length - LIMITS.triggerIds) break;
    triggers.splice(oldest, 1);
  }
  return { date };
}

/** Calls off the pass of that trigger, unless it has ended or somebody else has asked for it too. */
export function cancelTrigger(ledger: Ledger, id: string, now: number): void {
  followTriggers(ledger);
  const known = knownTrigger(ledger, id);
  if (!known || !isOpenTrigger(ledger, known)) return;
  const { entry, demand, active } = runOn(ledger, known.date);
  const asked = known.queued ? demand : active?.slot.run?.demand;
  if (!entry || asked?.triggers !== 1 || asked.scheduled || asked.backfills || asked.orders) return;
  if (known.queued && active) withdraw(ledger, entry, {});
  else if (known.queued || (!demand && !active?.shared && active?.backfills.length === 0))
    cancel(ledger, known.date, now);
  followTriggers(ledger);
}
