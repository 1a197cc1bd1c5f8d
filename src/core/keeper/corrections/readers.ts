// The DAGs that wait for this one, and what they are still to be told.
import type { Span } from '../../../protocol/corrections.js';
import { keeperId } from '../../../protocol/names.js';
import { forgetReceiver, isSubscribed, post, subscribe } from '../../../protocol/outbox.js';
import type { Ledger, Readers } from '../state.js';
import { tidy } from './spans.js';

/** In one notice. Past that they are widened, so that some runs which read nothing changed are repaired too. */
export const MOST_SPANS = 200;

/** Taken from the clock, so that it goes on rising in a ledger that replaces a lost one. */
export const nextStamp = (ledger: Ledger, now: number): number =>
  (ledger.stamp = Math.max((ledger.stamp ?? 0) + 1, Math.floor(now)));

/** With `asked`, that DAG is told how things stand even if it is known. */
export function addReader(ledger: Ledger, dag: string, now: number, asked = false): void {
  const { outbox, sinceFormat1 } = ledger;
  const isNew = !isSubscribed(outbox, keeperId(dag));
  if (dag === ledger.dag.id || !(isNew || asked)) return;
  const readers = (ledger.readers ??= { changed: [], unanswered: [], toldAt: 0, asked: 0, heard: [] });
  subscribe(outbox, keeperId(dag));
  if (isNew) readers.heard.push({ dag, stamp: readers.asked });
  const changed = isNew && sinceFormat1 ? sinceFormat1.changed : [];
  post(outbox, keeperId(dag), { type: 'notice', stamp: nextStamp(ledger, now), changed });
}

export function dropReader(ledger: Ledger, dag: string): void {
  forgetReceiver(ledger.outbox, keeperId(dag));
  if (ledger.readers) ledger.readers.heard = ledger.readers.heard.filter((reader) => reader.dag !== dag);
  if (ledger.readers?.heard.length === 0) delete ledger.readers;
}

export function noteChanged({ readers, sinceFormat1 }: Ledger, span: Span): void {
  for (const kept of [readers, sinceFormat1]) if (kept) kept.changed = tidy([...kept.changed, span], MOST_SPANS);
}

export const haveAllHeard = (readers: Readers | undefined, stamp: number): boolean =>
  readers?.heard.every((reader) => reader.stamp >= stamp) ?? true;

/** What has changed, and may not have reached every DAG further down. No wait for it ends, so none ends too soon. */
export const stillSpreading = ({ readers }: Ledger): Span[] =>
  readers ? [...readers.changed, ...readers.unanswered.flatMap(({ changed }) => changed)] : [];
