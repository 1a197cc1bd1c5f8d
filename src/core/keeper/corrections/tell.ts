// Posts notices to the DAGs that wait for this one, and answers those of the DAGs that it waits for.
// A change counts as busy until every DAG below has heard of it. So where two paths meet, a run is repaired once.
import { keeperId } from '../../../protocol/names.js';
import { post, postToSubscribers } from '../../../protocol/outbox.js';
import type { Turn } from '../commands.js';
import { same } from '../same.js';
import type { Ledger, Readers } from '../state.js';
import { haveAllHeard, MOST_SPANS, nextStamp } from './readers.js';
import { isEmpty, tidy } from './spans.js';
import { unsettledOf } from './unsettled.js';

/** A reader whose project has no worker holds the others up for this long. */
const ANSWER_MS = 30_000;
/** Between notices, so that a long rerun costs its readers a few a second in all. */
const GATHER_MS = { least: 200, eachReader: 50 };
/** For a reader that is not reached, the oldest two become one. */
const MOST_NOTICES = 10;

/** Call it before waits are judged. */
export function closeAnswered(ledger: Ledger, turn: Turn): void {
  const { readers, sinceFormat1 } = ledger;
  if (sinceFormat1 && sinceFormat1.until < turn.now) delete ledger.sinceFormat1;
  if (!readers) return;
  readers.unanswered = readers.unanswered.filter(
    ({ stamp, until }) => until > turn.now && !haveAllHeard(readers, stamp),
  );
}

function foldOldest({ outbox }: Ledger): void {
  const [first, second, ...rest] = outbox.letters.filter(({ to }) => to === undefined);
  if (rest.length < MOST_NOTICES || first?.item.type !== 'notice' || second?.item.type !== 'notice') return;
  const changed = tidy([...first.item.changed, ...second.item.changed], MOST_SPANS);
  second.item = { ...second.item, changed, asks: first.item.asks ?? second.item.asks };
  outbox.letters = outbox.letters.filter((letter) => letter !== first);
}

/** False if there is news that must wait a moment. */
function postNotice(ledger: Ledger, readers: Readers, turn: Turn, passesOn: boolean): boolean {
  const unsettled = unsettledOf(ledger);
  const { changed, told } = readers;
  if (changed.length === 0 && (told ? same(told, unsettled) : isEmpty(unsettled))) return true;
  const dueAt = readers.toldAt + GATHER_MS.least + GATHER_MS.eachReader * readers.heard.length;
  if (dueAt > turn.now) {
    turn.wakeBy(dueAt);
    return false;
  }
  const stamp = nextStamp(ledger, turn.now);
  const asks = passesOn || changed.length > 0 || undefined;
  postToSubscribers(ledger.outbox, { type: 'notice', stamp, changed, asks });
  foldOldest(ledger);
  if (changed.length > 0) readers.unanswered.push({ stamp, until: turn.now + ANSWER_MS, changed });
  Object.assign(readers, { changed: [], told: unsettled, toldAt: turn.now, asked: asks ? stamp : readers.asked });
  return true;
}

export function tellOtherKeepers(ledger: Ledger, turn: Turn): void {
  const { readers, upstream = [] } = ledger;
  const unpassed = upstream.flatMap(({ owed = [] }) => owed.filter(({ after }) => after === undefined));
  if (!readers || postNotice(ledger, readers, turn, unpassed.length > 0)) {
    for (const owed of unpassed) owed.after = readers?.asked ?? 0;
  }
  if (readers?.unanswered[0]) turn.wakeBy(readers.unanswered[0].until);
  for (const one of upstream) {
    const heard = one.owed?.findLast(({ after }) => after !== undefined && haveAllHeard(readers, after))?.stamp;
    if (heard === undefined) continue;
    post(ledger.outbox, keeperId(one.dag), { type: 'answer', heard });
    one.owed = one.owed?.filter(({ stamp }) => stamp > heard);
  }
}
