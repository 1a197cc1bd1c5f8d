import type { Plan, Policy, TaskKind } from '../../protocol/plan.js';
import { DEFAULT_QUEUE } from '../../protocol/names.js';
import { sameSize } from '../../protocol/pool.js';
import { cached, SECOND } from '../../timetable/units.js';
import type { Options } from './options.js';
import { describeClash, pool, SHARE_THE_POOL } from './pools.js';
import { duration, id, integer, positiveDuration, refuse, type Reader } from './readers.js';
import { TASK_DEFAULTS } from './task-defaults.js';

export const POLICY_OPTIONS = [
  'retries',
  'retryDelay',
  'retryBackoff',
  'maxRetryDelay',
  'timeout',
  'pool',
  'priority',
  'queue',
];

const BUILT_IN: Policy = { retries: 0, retryDelay: 10 * SECOND, retryBackoff: 1, priority: 0 };

const [count, rank] = [integer(0), integer()];

const factor: Reader<number> = (value) =>
  Number.isFinite(value) && (value as number) >= 1
    ? (value as number)
    : refuse(value, 'a number of 1 or more', 'Use 2 to double the delay after each retry.');

/** Gathers the distinct policies and pools of one DAG. */
export class Policies {
  readonly list: Policy[] = [];
  private readonly positions = new Map<string, number>();
  private readonly sizes = new Map<string, Plan['pools'][number]>();
  private readonly defaults: Policy;

  constructor(defaults: Options) {
    defaults.allowOnly(new Set([...POLICY_OPTIONS, ...TASK_DEFAULTS]), '`defaults`');
    this.defaults = this.read(defaults, BUILT_IN);
    this.add(this.defaults);
  }

  get pools(): Plan['pools'] {
    return [...this.sizes.keys()].sort().map((name) => this.sizes.get(name)!);
  }

  /** The position in `list` of a task's policy. */
  of(kind: TaskKind, options: Options): number {
    if (kind === 'waitFor' || kind === 'approval')
      return this.add({ ...BUILT_IN, timeout: options.read('timeout', positiveDuration) });
    if (kind === 'sensor') return this.add(this.read(options, { ...this.defaults, timeout: undefined }));
    return POLICY_OPTIONS.some((option) => options.has(option)) ? this.add(this.read(options, this.defaults)) : 0;
  }

  private add(policy: Policy): number {
    const json = JSON.stringify(policy, POLICY_OPTIONS);
    return cached(this.positions, json, () => this.list.push(JSON.parse(json) as Policy) - 1);
  }

  private read(options: Options, base: Policy): Policy {
    const queue = options.read('queue', id) ?? base.queue;
    return {
      retries: options.read('retries', count) ?? base.retries,
      retryDelay: options.read('retryDelay', duration) ?? base.retryDelay,
      retryBackoff: options.read('retryBackoff', factor) ?? base.retryBackoff,
      maxRetryDelay: options.read('maxRetryDelay', duration) ?? base.maxRetryDelay,
      timeout: options.read('timeout', positiveDuration) ?? base.timeout,
      pool: this.readPool(options) ?? base.pool,
      priority: options.read('priority', rank) ?? base.priority,
      queue: queue === DEFAULT_QUEUE ? undefined : queue,
    };
  }

  private readPool(options: Options): string | undefined {
    const own = options.read('pool', pool);
    if (!own) return undefined;
    const known = cached(this.sizes, own.name, () => own);
    if (!sameSize(own, known))
      options.report(`${describeClash(own.name, own, known)} elsewhere in this DAG.`, SHARE_THE_POOL);
    return own.name;
  }
}
