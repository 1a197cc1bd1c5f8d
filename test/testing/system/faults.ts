// What goes wrong in a world. Each seed has its own mix, since one fault at full strength hides the others.
import type { Conditions, Mishap } from '../../../src/testing/system/conditions.js';
import type { Random } from './random.js';
import { MINUTE, SECOND } from './timings.js';
import type { Action } from './people.js';

export class RandomConditions implements Conditions {
  /** From then on nothing goes wrong, and tasks succeed. */
  calm = false;
  private readonly rates: Record<Mishap | 'slow' | 'failure', number>;
  private outputs = 0;

  constructor(private readonly random: Random) {
    const rate = (most: number) => random.pick([0, 0, most / 4, most]);
    this.rates = {
      signal_repeated: rate(0.1),
      activity_lost: rate(0.1),
      result_lost: rate(0.1),
      activity_late: rate(0.05),
      start_failed: rate(0.2),
      history_long: rate(0.2),
      cut_short: rate(0.06),
      slow: rate(0.15),
      failure: rate(0.4),
    };
  }

  delay(): number {
    const { random } = this;
    return this.happens('slow') ? random.between(100, random.pick([2, 8, 25]) * SECOND) : random.between(1, 40);
  }

  happens(mishap: keyof typeof this.rates, workflowId = ''): boolean {
    // The manual promises nothing of a tick or an alert that someone terminates.
    if (mishap === 'cut_short' && /\/(tick|alert)-/.test(workflowId)) return false;
    return !this.calm && this.random.chance(this.rates[mishap]);
  }

  perform(request, now: number) {
    const { random } = this;
    // The tasks of a line are often quick enough to share a job.
    const isQuick = request.line && random.chance(0.6);
    const duration = isQuick
      ? random.between(5, 80)
      : random.between(50, this.calm ? 500 : random.pick([1, 3, 12]) * SECOND);
    const error = { name: 'Broken', message: 'The task threw.' };
    if (request.type !== 'attempt') return { duration, settlement: this.happens('failure') ? { stopped: error } : {} };
    const times = { startedAt: now, endedAt: now + duration };
    const outcomes = request.instances.map(({ returned }) => {
      if (returned?.error) return { ...times, state: 'failed', ...returned, error };
      if (this.happens('failure')) return { ...times, state: 'failed', error, retryable: true };
      if (this.happens('failure') && random.chance(0.2)) return { ...times, state: 'skipped', reason: 'No data.' };
      if (this.isSensor(request) && !this.calm && random.chance(0.5)) return { ...times, state: 'not_yet' };
      if (!returned && this.isExternal(request)) return { ...times, state: 'prepared', args: [] };
      // No two outputs are alike, so an input shows which attempt made it.
      return { ...times, state: 'success', output: { json: [++this.outputs, 0] } };
    });
    return { duration, settlement: { result: { outcomes } } };
  }

  answer() {
    const duration = this.random.between(50, this.calm ? 500 : this.random.pick([1, 3, 12]) * SECOND);
    const error = { name: 'Broken', message: 'The other workflow threw.' };
    return { duration, returned: this.happens('failure') ? { error, retryable: true } : { result: 1 } };
  }

  /** The world knows the Plans. */
  isExternal: (request) => boolean = () => false;
  isSensor: (request) => boolean = () => false;
}

const terminate =
  (isWanted: (id: string) => boolean): Action =>
  ({ system, random }) =>
    random.pick([...system.workflows.values()].filter(({ id, isOpen }) => isOpen && isWanted(id)))?.terminate();

/** No signal of ours has one of these as its argument. */
export const STRAY_PAYLOADS = [undefined, null, { stray: true }];

const straySignal: Action = ({ system, random }) => {
  const open = [...system.workflows.values()].filter(({ id, isOpen }) => isOpen && /(keeper|Z)$|\/:/.test(id));
  const name = random.pick(['request', 'progress', 'watch', 'orders', 'released', 'claims', 'announce', 'other']);
  random.pick(open)?.accept({ name, payload: random.pick(STRAY_PAYLOADS) });
};

export const FAULTS: Record<string, Action> = {
  straySignal,
  killWorker: ({ system, random }) => system.stopWorkers(random.pick([0, 0, 5 * SECOND, 40 * SECOND]), 'lost'),
  restartWorker: ({ system, random }) => system.stopWorkers(random.between(0, 5 * SECOND), 'draining'),
  outage: ({ system, random }) => random.chance(0.3) && system.stopWorkers(random.between(MINUTE, 12 * MINUTE), 'lost'),
  cutOffWorkers: ({ system, random }) =>
    system.cutOffWorkers(random.between(SECOND, random.pick([15, 100]) * SECOND), random.between(0, 1.5 * SECOND)),
  terminateKeeper: terminate((id) => id.endsWith('/keeper')),
  terminatePoolOrAsset: terminate((id) => id.includes('/:')),
  terminateRun: terminate((id) => id.endsWith('Z')),
};
