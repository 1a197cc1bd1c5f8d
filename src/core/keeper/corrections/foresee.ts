// What a correction would do to the runs that read it. It works on copies of ledgers.
import type { Span } from '../../../protocol/corrections.js';
import type { Plan } from '../../../protocol/plan.js';
import { keyOfRead, readOfKey, readsOf, subjectOf, WHOLE_RUN } from '../../../protocol/reads.js';
import type { Flag } from '../../../protocol/report.js';
import { cached } from '../../../timetable/units.js';
import { ALL_DATES } from '../entry.js';
import { record } from '../record.js';
import type { Entry, Ledger } from '../state.js';
import { runsIn } from '../timeline.js';
import { stalenessOf } from './causes.js';
import { flagOfEntry } from './describe.js';
import { markReaders } from './inherit.js';
import { spanOfEntry, tidy } from './spans.js';
import { dagsRead } from './hear.js';

/** Dates that would run these tasks again, or with no `tasks`, all of them. */
export interface Redone {
  entry: Entry;
  tasks?: string[];
}

export interface Foreseen extends Required<Redone> {
  flagged?: Flag;
}

export interface DagAndPlan {
  ledger: Ledger;
  plan: Plan;
  paused: boolean;
}

function spansOf(ledger: Ledger, redone: Redone[], more?: Partial<Span>): Span[] {
  const spans = redone.map(({ entry, tasks }) => {
    const written = ledger.tracked.filter((task) => tasks?.includes(task) ?? true);
    return { ...spanOfEntry(ledger, entry, [WHOLE_RUN, ...written.map(subjectOf)]), ...more };
  });
  return tidy(spans, Infinity);
}

/** The tasks from the stale waits down, less those from a task that used its key down. */
function repairedTasks({ tasks }: Plan, reads: string[], keyed: string[] = []) {
  const dags = reads.map((read) => readOfKey(read).dag);
  const made = new Set(tasks.flatMap(readsOf).map(keyOfRead));
  const isStale = (key: string) =>
    reads.includes(key) || (reads.some((read) => !made.has(read)) && dags.includes(readOfKey(key).dag));
  const fates: ('runs' | 'stops' | undefined)[] = [];
  for (const spec of tasks) {
    const above = (spec.parents ?? []).map((parent) => fates[parent]);
    const isSeed = spec.waitFor?.onChange !== 'ignore' && readsOf(spec).map(keyOfRead).some(isStale);
    const stops = keyed.includes(spec.id) || (!spec.teardown && above.includes('stops'));
    fates.push(isSeed || above.some(Boolean) ? (stops ? 'stops' : 'runs') : undefined);
  }
  return {
    tasks: tasks.flatMap(({ id }, position) => (fates[position] === 'runs' ? id : [])),
    stops: fates.includes('stops'),
  };
}

/** As if its open runs had ended, and nothing were stale yet. */
function settle({ ledger, paused }: DagAndPlan): void {
  for (const { slot, reading } of ledger.active.splice(0)) {
    const reads = reading ? Object.keys(reading.stamps) : slot.run?.reads;
    record(ledger, slot, { kind: 'manual', reads, guards: reading?.guards, keyed: reading?.keyed });
  }
  for (const entry of runsIn(ledger, ALL_DATES))
    if (entry.run?.stale) record(ledger, entry, { ...entry.run, stale: undefined });
  ledger.schedule.pausedSince = paused ? 0 : undefined;
}

/** By DAG, the upstream ones first. `readers` are all that wait for the source, however indirectly. They are changed. */
export function foreseeRepairs(source: Ledger, redone: Redone[], only: boolean, readers: DagAndPlan[]) {
  const byId = new Map(readers.map((reader) => [reader.plan.id, reader]));
  const foreseen = new Map<string, Foreseen[]>();
  const news = new Map([
    [source.dag.id, { changed: spansOf(source, redone, only ? { flagged: true } : {}), flagged: [] as Span[] }],
  ]);

  function visit(dagId: string) {
    const reader = byId.get(dagId);
    if (!reader || news.has(dagId)) return news.get(dagId);
    const own = { changed: [] as Span[], flagged: [] as Span[] };
    news.set(dagId, own);
    const { ledger, plan } = reader;
    settle(reader);
    for (const dag of dagsRead(ledger)) {
      const { changed = [], flagged = [] } = visit(dag) ?? {};
      markReaders(ledger, dag, changed);
      markReaders(ledger, dag, flagged, true);
    }
    const repairs = new Map<string, ReturnType<typeof repairedTasks>>();
    const found = runsIn(ledger, ALL_DATES).flatMap((entry): Foreseen[] => {
      if (!entry.run?.stale) return [];
      const reads = stalenessOf(ledger, entry).flatMap(({ cause, flag }) => (flag ? [] : cause.read));
      const { keyed } = entry.run;
      const { tasks, stops } = cached(repairs, JSON.stringify([reads, keyed]), () => repairedTasks(plan, reads, keyed));
      return [{ entry, tasks, flagged: flagOfEntry(ledger, entry) ?? (stops ? 'key' : undefined) }];
    });
    foreseen.set(dagId, found);
    own.changed = spansOf(
      ledger,
      found.filter(({ tasks }) => tasks.length > 0),
    );
    own.flagged = spansOf(
      ledger,
      found.flatMap(({ entry, flagged }) => (flagged ? { entry } : [])),
      { flagged: true },
    );
    return own;
  }

  for (const dagId of byId.keys()) visit(dagId);
  return foreseen;
}
