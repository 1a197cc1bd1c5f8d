// Follows each waiting run to what holds it, through any number of DAGs. A wait that will end by itself has no root.
import type { Watch } from '../../../protocol/run.js';
import type { Interval } from '../../../timetable/types.js';
import { cached } from '../../../timetable/units.js';
import { owed } from '../catchup.js';
import { shortfall } from '../coverage.js';
import { activeIn } from '../demand.js';
import { ALL_DATES, slice } from '../entry.js';
import { seek } from '../record.js';
import type { ActiveRun, Entry, Ledger } from '../state.js';
import { stateOf } from '../summary.js';
import { dateEntryHolding, finished, runsIn } from '../timeline.js';
import type { Finding, KnownDag } from './finding.js';

/** A run's id begins with its DAG and its logical date. */
function keyOfRunId(runId: string): string {
  const [, dagId, date = ''] = /^([^/]+)\/([^Z]+Z)/.exec(runId) ?? [];
  return `${dagId} ${Date.parse(date)}`;
}

const overlaps = (a: Entry, b: Entry) => a.from < b.to && b.from < a.to;

export class Roots {
  /** The causes that need a person only because some run waits for them. */
  readonly obstacles = new Map<string, Finding>();
  private readonly waits = new Map<string, { dag: KnownDag; awaits: Watch['awaits'] }[]>();
  private readonly ofWaits = new Map<string, Finding[]>();
  private readonly ofRuns = new Map<ActiveRun, Finding[]>();

  constructor(
    private readonly dags: Map<string, KnownDag>,
    private readonly findings: Map<Ledger, Finding[]>,
    private readonly now: number,
  ) {
    for (const dag of dags.values()) {
      for (const { runId, awaits } of dag.ledger.watches) {
        cached(this.waits, keyOfRunId(runId), () => []).push({ dag, awaits });
      }
    }
  }

  /** What holds an open run, its own approvals included. */
  ofRun(ledger: Ledger, active: ActiveRun): Finding[] {
    const known = this.ofRuns.get(active);
    if (known) return known;
    // Runs may wait for each other in a circle.
    this.ofRuns.set(active, []);
    const waits = this.waits.get(`${ledger.dag.id} ${active.slot.from}`) ?? [];
    const undeployed = ledger.dag.waitsFor.filter(({ dag }) => !this.dags.has(dag));
    const roots = [
      ...waits.flatMap(({ dag, awaits }) => this.ofWait(dag, awaits)),
      ...undeployed.map(({ dag }) => this.obstacle(ledger, `It waits for "${dag}", which is not deployed.`)),
      ...this.found(ledger, 'approval', active.slot),
    ];
    const distinct = active.stop ? [] : [...new Set(roots)];
    this.ofRuns.set(active, distinct);
    return distinct;
  }

  /** Queued runs are held if the runs that take all the capacity are. */
  ofQueue(ledger: Ledger): Finding[] {
    if (ledger.active.length < ledger.dag.maxActiveRuns) return [];
    const each = ledger.active.map((active) => this.ofRun(ledger, active));
    return each.every((roots) => roots.length > 0) ? [...new Set(each.flat())] : [];
  }

  private ofWait(dag: KnownDag, awaits: Watch['awaits']): Finding[] {
    return cached(this.ofWaits, dag.ledger.dag.id + JSON.stringify(awaits), () =>
      shortfall(dag.ledger, awaits).missing.flatMap((time) => this.ofTime(dag, time, awaits.task)),
    );
  }

  private ofTime(dag: KnownDag, { start, end }: Interval, task: string | undefined): Finding[] {
    const { ledger, paused } = dag;
    const { id, schedule, onAssets } = ledger.dag;
    const first = dateEntryHolding(ledger, start);
    const dates = { from: first?.from ?? start, to: end };
    const runs = runsIn(ledger, dates);
    const roots = runs.flatMap((entry) => this.ofRunsIn(dag, entry, task));

    if (!schedule && runs.length === 0) {
      if (!onAssets) roots.push(this.obstacle(ledger, `It waits for "${id}", which runs only when it is triggered.`));
      else if (paused) roots.push(this.pause(ledger));
    } else if (schedule && !(first && dateEntryHolding(ledger, end - 1))) {
      const fix = 'Move that bound, or mark the wait as a success.';
      roots.push(this.obstacle(ledger, `It waits for time outside the start and end of "${id}". ${fix}`));
    }
    const blanks = finished(ledger, this.now, dates).filter(({ run }) => !run);
    const owedFrom = (blanks.length > 0 ? owed(ledger, this.now)[0]?.from : undefined) ?? ALL_DATES.to;
    for (const blank of blanks) {
      const passed = slice(ledger, blank, { ...ALL_DATES, to: owedFrom });
      if (passed) roots.push(...this.ofPassedOver(ledger, passed));
      if (paused && blank.to > owedFrom) roots.push(this.pause(ledger));
    }
    return roots;
  }

  private ofPassedOver(ledger: Ledger, entry: Entry): Finding[] {
    const missed = this.found(ledger, 'missed', entry);
    if (missed.length > 0) return missed;
    return [this.obstacle(ledger, `It waits for a date that "${ledger.dag.id}" never ran.`, 'backfill', entry)];
  }

  private ofRunsIn({ ledger, paused }: KnownDag, entry: Entry, task: string | undefined): Finding[] {
    const { run } = entry;
    const { id } = ledger.dag;
    const state = stateOf(run);
    if (state === 'running') return activeIn(ledger, entry).flatMap((active) => this.ofRun(ledger, active));
    if (state === 'queued') {
      const { scheduled, triggered, backfills } = run?.demand ?? {};
      return paused && scheduled && !triggered && !backfills ? [this.pause(ledger)] : this.ofQueue(ledger);
    }
    if (state === 'success' && run?.stale) return this.found(ledger, 'stale', entry);
    if (state === 'success') {
      // Until the keeper has looked the task up, it may well have succeeded.
      if (task === undefined || !Object.hasOwn(run?.tasks ?? {}, task)) return [];
      const message = `It waits for ${task} of "${id}", which did not succeed in a run that did. Rerun or mark that task.`;
      return [this.obstacle(ledger, message, undefined, entry, task)];
    }
    const failed = this.found(ledger, 'failed', entry);
    const what = state === 'failed' ? 'failed' : 'was cancelled';
    return failed.length > 0
      ? failed
      : [this.obstacle(ledger, `It waits for a run of "${id}" that ${what}.`, 'rerun', entry)];
  }

  private found(ledger: Ledger, kind: Finding['kind'], entry: Entry): Finding[] {
    const findings = this.findings.get(ledger) ?? [];
    return findings.filter((found) => found.kind === kind && found.entries.some((other) => overlaps(entry, other)));
  }

  private pause(ledger: Ledger): Finding {
    return this.obstacle(ledger, `It waits for "${ledger.dag.id}", which is paused.`, 'resume');
  }

  /** Runs that wait for parts of one entry of the ledger, or of one gap in it, share an obstacle that spans them. */
  private obstacle(ledger: Ledger, message: string, action?: Finding['action'], entry?: Entry, task?: string): Finding {
    const place = entry && (entry.interval ? entry.from : seek(ledger.intervals, entry.from));
    const make = (): Finding => ({ kind: 'blocked', ledger, entries: [], message, action, task });
    const finding = cached(this.obstacles, `${message} ${place}`, make);
    const [known = entry] = finding.entries;
    if (entry && known)
      finding.entries = [{ ...entry, from: Math.min(known.from, entry.from), to: Math.max(known.to, entry.to) }];
    return finding;
  }
}
