import { LIMITS } from '../base/limits.js';
import type { Context } from '../define/spec/context.js';
import type { Findings, InstanceRequest } from '../protocol/work.js';
import { FinalRejection } from './rejection.js';
import type { Secrets } from './secrets.js';

const METRIC_NAME = /^[\p{L}\p{N}_][\p{L}\p{N}_.:/% -]{0,59}$/u;

const refuse = (message: string) => new FinalRejection(message, { name: 'MetricError' });

/** Gathers what one attempt says with `metric`, `warn` and `unchanged`. */
export class FindingsOfAttempt {
  private readonly metrics = new Map<string, number>();
  private readonly warnings = new Set<string>();
  private unchanged = false;
  usedKey = false;

  constructor(
    private readonly instance: InstanceRequest,
    private readonly secrets: Secrets,
  ) {}

  readonly methods: Pick<Context, 'metric' | 'warn' | 'unchanged'> = {
    metric: (name, value) => {
      if (typeof name !== 'string' || !METRIC_NAME.test(name) || this.secrets.foundIn(name) !== undefined) {
        throw refuse("A metric's name is up to 60 letters, digits, spaces and _ . : / % -, as in metric('rows', 12).");
      }
      if (!Number.isFinite(value)) throw refuse(`The metric "${name}" must be a finite number.`);
      if (!this.metrics.has(name) && this.metrics.size === LIMITS.metricsPerTask) {
        throw refuse(`A task may have at most ${LIMITS.metricsPerTask} metrics. Return more figures as its output.`);
      }
      this.metrics.set(name, value);
    },
    warn: (text) => {
      if (this.warnings.size === LIMITS.warningsPerTask) return;
      this.warnings.add(this.secrets.mask().apply(String(text)).slice(0, LIMITS.warningLength).toWellFormed());
    },
    unchanged: () => void (this.unchanged = true),
  };

  /** To be spread into the outcome. */
  result(): { findings?: Findings } {
    const findings: Findings = {
      ...(this.metrics.size > 0 && { metrics: Object.fromEntries(this.metrics) }),
      ...(this.warnings.size > 0 && { warnings: [...this.warnings] }),
      // An earlier attempt may have written the change, which this one then found already there.
      ...(this.unchanged && this.instance.firstJob === undefined && { unchanged: true }),
      ...(this.usedKey && { usedKey: true }),
    };
    return Object.keys(findings).length > 0 ? { findings } : {};
  }
}
