// Why a date has no run that is going. A run that is going explains itself.
import type { Explanation } from '../../protocol/report.js';
import { formatDate } from '../../timetable/date.js';
import { formatDuration } from '../../timetable/duration.js';
import { awaitedAssets } from './assets.js';
import { owed } from './catchup.js';
import type { Shortfall } from './coverage.js';
import { backfillsOf, isReopened, withoutAutomatic } from './demand.js';
import { countAll, dateEntriesOf, eligibleAt, intervalOf } from './entry.js';
import { showDate } from './refusals.js';
import { type Backfill, type DateEntry, isRetired, type Ledger } from './state.js';
import { dateEntryHolding, timeline } from './timeline.js';
import { describeRetired } from './warnings.js';

const showTime = ({ dag }: Ledger, time: number) => `${formatDate(time, dag)} (${dag.timezone})`;

export const explainRetired = (ledger: Ledger): Explanation | undefined =>
  isRetired(ledger) ? { cause: 'retired', message: describeRetired(ledger) } : undefined;

/** For a date that is queued or has no run. Undefined if nothing holds it back. */
export function explainWait(
  ledger: Ledger,
  dateEntry: DateEntry,
  paused: boolean,
  now: number,
): Explanation | undefined {
  if (isRetired(ledger)) return explainRetired(ledger);
  const { id, delay, maxActiveRuns } = ledger.dag;
  const date = `"${showDate(ledger, dateEntry.from)}"`;
  const trigger = `\`tempodag trigger ${id} --date ${date}\``;
  const { end } = intervalOf(ledger, dateEntry);
  const demand = dateEntry.run?.demand;
  const byPerson =
    demand?.triggered ?? (isReopened(dateEntry.run) && !demand?.scheduled && withoutAutomatic(demand!) !== undefined);

  if (!dateEntry.run && end > now) {
    const then = paused
      ? `the DAG is paused, so also run \`tempodag resume ${id}\``
      : `its run starts ${delay > 0 ? `${formatDuration(delay)} later` : 'then'}`;
    return { cause: 'not_over', message: `Its interval is not over until ${showTime(ledger, end)}; ${then}.` };
  }
  if (!dateEntry.run && !owed(ledger, now).some(({ from, to }) => dateEntry.from >= from && dateEntry.from < to)) {
    const spans = ({ first, last }: Backfill) => first <= dateEntry.from && dateEntry.from <= last;
    const calledOff = ledger.backfills.findLast((backfill) => backfill.cancelled && spans(backfill));
    const passed = ledger.dag.catchup ? 'the schedule was already past it' : 'catchup is off';
    const why = calledOff ? `backfill ${calledOff.id} was cancelled before it began` : passed;
    const backfill = `\`tempodag backfill ${id} --from ${date} --to ${date}\``;
    return { cause: 'not_scheduled', message: `It was passed over because ${why}; run it with ${backfill}.` };
  }
  if (paused && !byPerson && !demand?.backfills?.length) {
    return { cause: 'paused', message: `The DAG is paused; resume it with \`tempodag resume ${id}\`.` };
  }
  if (!byPerson && eligibleAt(ledger, dateEntry) > now) {
    const until = showTime(ledger, eligibleAt(ledger, dateEntry));
    const message = `A delay of ${formatDuration(delay)} holds it until ${until}; to run it now, use ${trigger}.`;
    return { cause: 'delay', message };
  }
  if (ledger.active.length >= maxActiveRuns) {
    const going = few(
      ledger.active.map((active) => showDate(ledger, active.slot.from)),
      ledger.active.length,
    );
    const message = `maxActiveRuns is ${maxActiveRuns}, taken by ${going}; it starts in its turn as runs end or are cancelled.`;
    return { cause: 'max_active_runs', message };
  }
  const full = ledger.backfills.find(
    ({ id, maxActive = Infinity }) =>
      backfillsOf(demand).includes(id) &&
      ledger.active.filter(({ backfills }) => backfills.includes(id)).length >= maxActive,
  );
  if (!full) return undefined;
  const message = `Backfill ${full.id} runs ${full.maxActive} at a time (--max-active); it starts in its turn.`;
  return { cause: 'max_active_runs', message };
}

export function explainAssets(ledger: Ledger, paused: boolean): Explanation | undefined {
  const { id, onAssets } = ledger.dag;
  if (!onAssets) return undefined;
  if (paused) return { cause: 'paused', message: `The DAG is paused; resume it with \`tempodag resume ${id}\`.` };
  const awaited = awaitedAssets(ledger);
  if (awaited.length === 0) return undefined;
  const names = awaited.join(onAssets.when === 'all' ? ' and ' : ' or ');
  return { cause: 'assets', message: `Its next run waits for ${names}; \`tempodag assets\` shows what produces each.` };
}

/** The dates of this DAG that a waiting run still needs. */
export function describeMissing(ledger: Ledger, { missing }: Shortfall): string | undefined {
  const [first] = missing;
  if (!first) return undefined;
  const entries = missing.flatMap(({ start, end }) =>
    timeline(ledger, { from: dateEntryHolding(ledger, start)?.from ?? start, to: end }),
  );
  if (entries.length === 0) return `the time from ${showDate(ledger, first.start)} to ${showTime(ledger, first.end)}`;
  const shown: string[] = [];
  for (const { from } of dateEntriesOf(ledger, entries)) if (shown.push(showDate(ledger, from)) === SHOWN) break;
  return `${few(shown, countAll(ledger, entries))} (${ledger.dag.timezone})`;
}

const SHOWN = 3;

function few(names: string[], total: number): string {
  return names.slice(0, SHOWN).join(', ') + (total > SHOWN ? ` and ${total - SHOWN} more` : '');
}
