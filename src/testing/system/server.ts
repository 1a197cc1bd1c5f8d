import type { Signal } from '../../protocol/service.js';
import { Clock } from './clock.js';
import type { Conditions, Delay, Mishap } from './conditions.js';
import type { SystemEvent } from './events.js';
import { Workers } from './workers.js';
import type { Deployment } from '../../protocol/deployment.js';
import type { Patch } from '../../core/keeper/index.js';

export const PROJECT = 'simulation';

/** As through Temporal, so that neither side can change what the other holds. */
export const throughJson = <Value>(value: Value): Value => JSON.parse(JSON.stringify(value)) as Value;

/** A workflow, as others can reach it. */
export interface Execution {
  readonly id: string;
  readonly isOpen: boolean;
  accept(signal: Signal): void;
  terminate(): void;
}

export interface Schedule {
  deployment: Deployment;
  paused: boolean;
  /** What people have sent it, and how many of their firings it has dropped. */
  patches: Patch[];
  skipped: number;
}

/** Stands where Temporal does: it holds the workflows and Schedules of one project, on a virtual clock. */
export abstract class Server {
  readonly clock: Clock;
  readonly workers: Workers;
  /** The latest execution of each workflow id. */
  readonly workflows = new Map<string, Execution>();
  readonly schedules = new Map<string, Schedule>();
  private ids = 0;

  constructor(
    now: number,
    readonly conditions: Conditions,
    readonly emit: (event: SystemEvent) => void,
  ) {
    this.clock = new Clock(now);
    this.workers = new Workers(this.clock, conditions);
  }

  /** Revives the keeper if it was ended. False if there is no such DAG. */
  abstract signalKeeper(dagId: string, signal: Signal): boolean;

  get now(): number {
    return this.clock.now;
  }

  newId(): string {
    return `#${++this.ids}`;
  }

  later(delay: Delay, act: () => void): void {
    this.clock.after(this.conditions.delay(delay), act);
  }

  /** Whether this goes wrong now, for that workflow. */
  draw(mishap: Mishap, id: string): boolean {
    const happens = this.conditions.happens(mishap, id);
    if (happens) this.emit({ type: 'mishap', id, mishap });
    return happens;
  }

  ifOpen(id: string): Execution | undefined {
    const workflow = this.workflows.get(id);
    return workflow?.isOpen ? workflow : undefined;
  }
}
