// Takes in what other keepers say.
import type { CorrectionsMessage, Notice, Span } from '../../../protocol/corrections.js';
import { keeperId } from '../../../protocol/names.js';
import { post } from '../../../protocol/outbox.js';
import { keyOfRead, readOfKey } from '../../../protocol/reads.js';
import type { Turn } from '../commands.js';
import { same } from '../same.js';
import type { Ledger, Upstream } from '../state.js';
import { causeOf, onChangeOf } from './causes.js';
import { addOpenCause, inheritAgain, markReaders } from './inherit.js';
import { addReader, dropReader } from './readers.js';
import { datesReading, isEmpty, tidy } from './spans.js';

/** A worker of release 1 drops the question. */
const ASK_AGAIN_MS = 600_000;
const SPANS_SHOWN = 50;

export function upstreamNamed(ledger: Ledger, dag: string): Upstream {
  const known = ledger.upstream?.find((upstream) => upstream.dag === dag);
  if (known) return known;
  const upstream = { dag, changed: [] };
  (ledger.upstream ??= []).push(upstream);
  return upstream;
}

export function keepForPeople(upstream: Upstream, changed: Span[]): void {
  upstream.changed = tidy(
    [...upstream.changed, ...changed.map(({ lag, flagged, deleted, ...span }) => span)],
    SPANS_SHOWN,
  );
}

export function takeNotice(ledger: Ledger, dag: string, { stamp, changed }: Notice): void {
  keepForPeople(upstreamNamed(ledger, dag), changed);
  markReaders(ledger, dag, changed);
  const deployed = ledger.dag.waitsFor.flatMap((wait) => (wait.dag === dag ? keyOfRead(wait) : []));
  for (const active of changed.length > 0 ? ledger.active : []) {
    // It may be on an older Plan, or go on from the results of one.
    const made = [...(active.slot.run?.reads ?? []), ...Object.keys(active.reading?.stamps ?? {})];
    for (const key of new Set([...deployed, ...made.filter((other) => other.startsWith(`${dag}/`))])) {
      if (onChangeOf(ledger, key) === 'ignore') continue;
      for (const span of changed) {
        if (datesReading(ledger, active.slot, readOfKey(key), span)) addOpenCause(active, causeOf(key, span), stamp);
      }
    }
  }
}

/** Those that it waits for, and those that its runs waited for under earlier deploys. */
export function dagsRead({ dag, intervals, instants, active }: Ledger): Set<string> {
  const lists = new Set([...intervals, ...instants, ...active.map(({ slot }) => slot)].map(({ run }) => run?.reads));
  const keys = new Set([
    ...[...lists].flatMap((reads = []) => reads),
    ...active.flatMap(({ reading }) => Object.keys(reading?.stamps ?? {})),
  ]);
  return new Set([...dag.waitsFor, ...[...keys].map(readOfKey)].flatMap((read) => read.dag ?? []));
}

function hearUpstream(ledger: Ledger, { from, notices = [], unsettled }: CorrectionsMessage): void {
  if (!dagsRead(ledger).has(from)) return post(ledger.outbox, keeperId(from), { type: 'answer', reads: false });
  const isAwaited = ledger.dag.waitsFor.some(({ dag }) => dag === from);
  const upstream = upstreamNamed(ledger, from);
  const fresh = notices.filter(({ stamp }) => stamp > (upstream.stamp ?? 0));
  if (fresh.length === 0) return;
  for (const { stamp, changed } of fresh) {
    takeNotice(ledger, from, { stamp, changed: changed.filter(({ deleted }) => isAwaited || !deleted) });
  }
  const asked = fresh.findLast(({ asks }) => asks);
  if (asked) upstream.owed = [...(upstream.owed ?? []).slice(0, 1), { stamp: asked.stamp }];
  const wasStale = upstream.unsettled?.stale ?? [];
  Object.assign(upstream, { stamp: fresh.at(-1)!.stamp, unsettled: isEmpty(unsettled) ? undefined : unsettled });
  if (!same(wasStale, unsettled?.stale ?? [])) inheritAgain(ledger);
}

export function hearKeeper(ledger: Ledger, message: CorrectionsMessage, now: number): void {
  const { from, notices, reads, heard } = message;
  if (from === ledger.dag.id) return;
  if (notices) hearUpstream(ledger, message);
  if (reads) addReader(ledger, from, now, true);
  if (reads === false) dropReader(ledger, from);
  const reader = ledger.readers?.heard.find(({ dag }) => dag === from);
  if (reader && heard !== undefined) reader.stamp = Math.max(reader.stamp, heard);
}

/** That DAG is not deployed. If it comes, a run that waits for it makes this one known. */
export function forgetKeeper(ledger: Ledger, dag: string): void {
  dropReader(ledger, dag);
  const upstream = ledger.upstream?.find((one) => one.dag === dag);
  if (!upstream) return;
  Object.assign(upstream, { stamp: upstream.stamp ?? 0, unsettled: undefined, owed: undefined });
  inheritAgain(ledger);
}

/** Makes this DAG known to those that it waits for, and forgets what no stale run needs any more. */
export function tendUpstream(ledger: Ledger, turn: Turn): void {
  if (ledger.dag.waitsFor.length === 0 && !ledger.upstream) return;
  const awaited = dagsRead(ledger);
  const known = new Set(ledger.upstream?.map(({ dag }) => dag));
  for (const dag of awaited) if (!known.has(dag)) upstreamNamed(ledger, dag);
  const causes = [
    ...[...ledger.intervals, ...ledger.instants].flatMap(({ run }) => run?.stale ?? []),
    ...ledger.active.flatMap(({ causes = [] }) => causes),
  ];
  const blamed = new Set(
    causes.flatMap(({ read, inherited }) => (inherited ? [] : (readOfKey(read).dag ?? ledger.dag.id))),
  );
  ledger.upstream = ledger.upstream?.filter(({ dag }) => awaited.has(dag) || blamed.has(dag));
  for (const upstream of ledger.upstream ?? []) {
    const { dag, stamp, askedAt = -Infinity } = upstream;
    if (!blamed.has(dag) && upstream.changed.length > 0) upstream.changed = [];
    if (!awaited.has(dag)) upstream.unsettled = upstream.owed = undefined;
    if (!awaited.has(dag) || stamp !== undefined || askedAt + ASK_AGAIN_MS > turn.now) continue;
    upstream.askedAt = turn.now;
    post(ledger.outbox, keeperId(dag), { type: 'answer', reads: true });
  }
}
