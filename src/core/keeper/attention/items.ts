// What needs a person in a whole namespace, from its ledgers alone.
import type { AttentionItem, DateRef } from '../../../protocol/attention.js';
import { cached } from '../../../timetable/units.js';
import { activeIn, queuedEntries } from '../demand.js';
import { countAll, dateEntriesOf, lastDateEntry } from '../entry.js';
import { type Entry, isRetired, type Ledger } from '../state.js';
import { actionOf } from './action.js';
import type { Finding, KnownDag } from './finding.js';
import { ownFindings } from './own.js';
import { Roots } from './roots.js';

const MOST_BLOCKS = 100;

/** Some dates of one DAG, in order. */
type Dated = Pick<Finding, 'ledger' | 'entries'>;

const iso = (time: number) => new Date(time).toISOString();

function refTo({ dag }: Ledger, date: number, task?: string): DateRef {
  return { dagId: dag.id, logicalDate: iso(date), timezone: dag.timezone, ...(task !== undefined && { task }) };
}

function subjectOf({ ledger, entries }: Dated) {
  const { id: dagId, owner, timezone } = ledger.dag;
  const [first, last] = [entries[0], entries.at(-1)];
  const dates = first &&
    last && {
      logicalDate: iso(first.from),
      lastLogicalDate: iso(lastDateEntry(ledger, last).from),
      count: countAll(ledger, entries),
    };
  return { project: ledger.project, dagId, ...(owner !== undefined && { owner }), timezone, ...dates };
}

function describeBlocked(blocked: Dated[]): Pick<AttentionItem, 'blocks' | 'blockedRuns' | 'blockedDags'> {
  const blocks: DateRef[] = [];
  for (const { ledger, entries } of blocked) {
    for (const { from } of dateEntriesOf(ledger, entries)) {
      if (blocks.length === MOST_BLOCKS) break;
      blocks.push(refTo(ledger, from));
    }
  }
  const blockedRuns = blocked.reduce((sum, { ledger, entries }) => sum + countAll(ledger, entries), 0);
  return { blocks, blockedRuns, blockedDags: blocked.map(({ ledger }) => ledger.dag.id) };
}

/** For each finding, the open and queued runs that it holds up. */
function findBlocked(dags: KnownDag[], roots: Roots): Map<Finding, Dated[]> {
  const blocked = new Map<Finding, Dated[]>();
  for (const { ledger } of dags) {
    const held = new Map<Finding, Entry[]>();
    for (const active of ledger.active) {
      for (const root of roots.ofRun(ledger, active)) {
        if (root.entries[0] !== active.slot) cached(held, root, () => []).push(active.slot);
      }
    }
    const ofQueue = roots.ofQueue(ledger);
    const queued = ofQueue.length > 0 ? queuedEntries(ledger).filter(({ run }) => !run?.running) : [];
    for (const root of queued.length > 0 ? ofQueue : []) held.set(root, [...(held.get(root) ?? []), ...queued]);
    for (const [root, entries] of held) {
      cached(blocked, root, () => []).push({ ledger, entries: entries.sort((a, b) => a.from - b.from) });
    }
  }
  return blocked;
}

export function attentionItems(dags: KnownDag[], now: number): AttentionItem[] {
  const findings = new Map(dags.map((dag) => [dag.ledger, ownFindings(dag, now)]));
  const roots = new Roots(new Map(dags.map((dag) => [dag.ledger.dag.id, dag])), findings, now);
  const blocked = findBlocked(
    dags.filter(({ ledger }) => !isRetired(ledger)),
    roots,
  );

  /** A late run that is held up is mended where it is held. */
  function causeOf(finding: Finding): Finding {
    const { kind, ledger, entries } = finding;
    if (kind !== 'late' || finding.action) return finding;
    const [active] = activeIn(ledger, entries[0]!);
    return (active ? roots.ofRun(ledger, active) : roots.ofQueue(ledger))[0] ?? finding;
  }

  const obstacles = [...roots.obstacles.values()].filter((obstacle) => blocked.has(obstacle));
  return [...[...findings.values()].flat(), ...obstacles].map((finding) => {
    const held = blocked.get(finding) ?? [];
    const cause = causeOf(finding);
    const [first] = cause.entries;
    const action = actionOf(cause, now);
    const holder = cause.kind === 'approval' ? 'an approval in ' : '';
    return {
      kind: finding.kind,
      // An obstacle is no trouble to its own DAG, so its item is about the runs that wait.
      ...subjectOf(finding.kind === 'blocked' ? held[0]! : finding),
      message: finding.message + (cause === finding ? '' : ` It is held up by ${holder}"${cause.ledger.dag.id}".`),
      ...(first && { root: refTo(cause.ledger, first.from, cause.task) }),
      ...(action && { action }),
      ...describeBlocked(held),
    };
  });
}
