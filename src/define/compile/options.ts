import { TempodagError } from '../../base/errors.js';
import { didYouMean, type Report } from './fault.js';
import { describe, isRecord, type Reader } from './readers.js';

/** What people write from habit with other orchestrators, by the name with case and underscores taken out. */
const HABITS = new Map([
  ['dependson', 'after'],
  ['deps', 'after'],
  ['dependencies', 'after'],
  ['parents', 'after'],
  ['upstream', 'after'],
  ['name', 'id'],
  ['taskid', 'id'],
  ['dagid', 'id'],
  ['triggerrule', 'rule'],
  ['cron', 'schedule'],
  ['scheduleinterval', 'schedule'],
  ['startdate', 'start'],
  ['enddate', 'end'],
  ['tz', 'timezone'],
  ['defaultargs', 'defaults'],
  ['maxactivetasks', 'maxParallel'],
  ['concurrency', 'maxParallel'],
  ['retry', 'retries'],
  ['maxretries', 'retries'],
  ['executiontimeout', 'timeout'],
  ['pokeinterval', 'every'],
  ['outlets', 'produces'],
  ['sla', 'deadline'],
]);

/** An object of options from a user, who may have had no type checker. A fault is reported, and reading goes on. */
export class Options {
  private readonly given: Record<string, unknown>;

  /** `path` is put before each option's name in messages, as in `defaults.`. */
  constructor(
    given: unknown,
    readonly report: Report,
    private readonly path = '',
  ) {
    this.given = isRecord(given) ? given : {};
    if (given !== undefined && !isRecord(given)) {
      report(`\`${path.slice(0, -1)}\` is ${describe(given)}.`, 'Use an object of options.');
    }
  }

  has(name: string): boolean {
    return this.given[name] !== undefined;
  }

  /** Undefined if the option is absent or faulty. */
  read<Value>(name: string, reader: Reader<Value>): Value | undefined {
    return this.has(name) ? this.check(name, this.given[name], reader) : undefined;
  }

  require<Value>(name: string, reader: Reader<Value>, fix: string): Value | undefined {
    if (!this.has(name)) this.report(`\`${this.path}${name}\` is missing.`, fix);
    return this.read(name, reader);
  }

  /** The sound elements of a list, each once. */
  list<Value>(name: string, reader: Reader<Value>): Value[] {
    const list = this.given[name];
    if (list === undefined) return [];
    if (!Array.isArray(list)) {
      this.report(`\`${this.path}${name}\` is ${describe(list)}.`, 'Use an array, even for one entry.');
      return [];
    }
    const values = Array.from(list)
      .flat()
      .map((value, index) => this.check(`${name}[${index}]`, value, reader));
    return [...new Set(values)].filter((value) => value !== undefined);
  }

  /** Reads a value that lies inside an option. */
  check<Value>(name: string, value: unknown, reader: Reader<Value>): Value | undefined {
    try {
      return reader(value);
    } catch (error) {
      if (!(error instanceof TempodagError)) throw error;
      const [, cause = error.message, fix = ''] = /^(.*?\.) ([A-Z].*)$/s.exec(error.message) ?? [];
      this.report(`\`${this.path}${name}\`: ${cause}`, fix);
      return undefined;
    }
  }

  /** Reports every other option. `misplaced` gives the fix for one that exists, but not here. */
  allowOnly(known: ReadonlySet<string>, of: string, misplaced?: (name: string) => string | undefined): void {
    for (const name of Object.keys(this.given)) {
      if (known.has(name) || !this.has(name)) continue;
      const habit = HABITS.get(name.toLowerCase().replaceAll('_', ''));
      const fix = misplaced?.(name) ?? didYouMean(habit ?? name, known) ?? `Use one of ${[...known].join(', ')}.`;
      this.report(`\`${name}\` is not an option of ${of}.`, fix);
    }
  }
}
