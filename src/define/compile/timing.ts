import type { Plan } from '../../protocol/plan.js';
import { cron, isSchedule, type Schedule } from '../spec/schedules.js';
import { parseCron, splitCronZone } from '../../timetable/cron.js';
import { formatDate, formatDay, parseDate } from '../../timetable/date.js';
import { ticksOf } from '../../timetable/ticks.js';
import type { TickRule } from '../../timetable/types.js';
import { mod, SECOND } from '../../timetable/units.js';
import { parseZone } from '../../timetable/zone-names.js';
import { bound } from './bounds.js';
import { Options } from './options.js';
import { assetName, duration, integer, oneOf, type Reader, refuse, text } from './readers.js';

type Timing = Pick<Plan, 'timezone' | 'schedule' | 'onAssets' | 'start' | 'end' | 'local'>;

const schedule: Reader<Schedule> = (value) => {
  if (typeof value === 'string') return cron(value);
  return isSchedule(value)
    ? value
    : refuse(value, 'a schedule', 'Use a cron expression, cron(), every(), at() or onAssets(), or leave it out.');
};

const period: Reader<number> = (value) => {
  const every = duration(value);
  return every > 0 && every % SECOND === 0 ? every : refuse(value, 'a whole number of seconds', "Use '1s' or more.");
};

const day: Reader<string> = (value) => {
  const date = parseDate(text(value), 'UTC');
  return date.kind === 'day'
    ? formatDay(date.start + (date.end - date.start) / 2, 'UTC')
    : refuse(value, 'a whole day', "Write it like '2024-12-25'.");
};

/** The DAG's zone, bounds and schedule. */
export function readTiming(options: Options): Timing {
  const given = options.read('schedule', schedule);
  const timezone = readZone(given, options);
  const [from, to] = (['start', 'end'] as const).map((side) => options.read(side, bound(side, timezone)));
  // Temporal's Schedules fire on whole seconds.
  const rounded = (time?: number) => (time && given?.kind === 'every' ? time - mod(time, SECOND) : time);
  const [start, end] = [rounded(from?.time), to?.time];
  const local = (from?.wall ?? to?.wall) === undefined ? undefined : { start: rounded(from?.wall), end: to?.wall };
  const onAssets = given?.kind === 'onAssets' ? readAssets(given, options) : undefined;

  let rule: TickRule | undefined;
  if (given && given.kind !== 'onAssets') {
    if (!options.has('start'))
      options.report('A time schedule needs `start`.', "Add the first logical date, as in start: '2024-10-01'.");
    rule = readRule(given, options, timezone, start ?? 0);
  }

  if (start !== undefined && end !== undefined) {
    const [first, last] = [start, end].map((time) => formatDate(time, timezone));
    if (end < start) options.report(`\`end\` (${last}) is before \`start\` (${first}).`, 'Swap them, or remove `end`.');
    else if (rule && ticksOf(rule).after(start - 1) > end) {
      options.report(
        `The schedule never fires from \`start\` (${first}) to \`end\` (${last}).`,
        'Move them further apart.',
      );
    }
  }
  return { timezone, schedule: rule, onAssets, start, end, local };
}

/** What stands for the timing in a DAG's version: all that was written, and nothing that zone data decides. */
export function timingAsWritten({ schedule, start, end, local }: Timing): Partial<Timing> {
  const first = local?.start ?? start;
  return {
    schedule: schedule?.kind === 'every' ? { ...schedule, origin: 0 } : schedule,
    start: first,
    end: local?.end ?? end,
  };
}

/** A cron expression may name the zone too. */
function readZone(given: Schedule | undefined, options: Options): string {
  const zone: Reader<string> = (value) => parseZone(text(value));
  const own = options.read('timezone', zone);
  const expression = given && 'expression' in given ? given.expression : undefined;
  const prefix = typeof expression === 'string' ? splitCronZone(expression).zone : undefined;
  const named = prefix === undefined ? undefined : options.check('schedule', prefix, zone);
  if (own && named && own !== named)
    options.report(`The cron expression is in ${named}, and \`timezone\` is ${own}.`, 'Keep one of the two.');
  return own ?? named ?? 'UTC';
}

function readRule(
  given: Exclude<Schedule, { kind: 'onAssets' }>,
  options: Options,
  timezone: string,
  origin: number,
): TickRule | undefined {
  if (given.kind === 'every') {
    const every = options.check('schedule', given.duration, period);
    return every === undefined ? undefined : { kind: 'every', every, origin };
  }
  const more = new Options(given.options, options.report, 'schedule.');
  more.allowOnly(new Set(['except']), `${given.kind}()`, (name) =>
    name === 'timezone' ? 'Set it on the DAG.' : undefined,
  );
  const except = more.list('except', day).sort();
  const parsed = options.check('schedule', given.expression, (value) =>
    parseCron(splitCronZone(text(value)).expression),
  );
  return parsed && { kind: given.kind, cron: parsed.text, timezone, ...(except.length > 0 && { except }) };
}

function readAssets(given: Extract<Schedule, { kind: 'onAssets' }>, { report }: Options): Plan['onAssets'] {
  const more = new Options(given.options, report, 'onAssets.');
  more.allowOnly(new Set(['when']), 'onAssets()');
  if (!given.assets || given.assets.length === 0)
    report('onAssets() lists no asset.', "Write onAssets([asset('warehouse/orders')]).");
  const assets = new Options({ onAssets: given.assets }, report).list('onAssets', assetName).sort();
  return { assets, when: more.read('when', oneOf(['all', 'any'])) ?? 'all' };
}

export function readIntervalsPerRun(options: Options, given: unknown): number | undefined {
  const most = options.read('intervalsPerRun', integer(1)) ?? 1;
  if (most === 1) return undefined;
  if (given === undefined || (isSchedule(given) && (given.kind === 'at' || given.kind === 'onAssets'))) {
    options.report(
      '`intervalsPerRun` needs intervals to join, and this DAG has none.',
      'Remove it, or give the DAG a cron or every() schedule.',
    );
  }
  return most;
}
