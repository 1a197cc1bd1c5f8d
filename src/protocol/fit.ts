// Whether a worker's code fits a run. The two differ whenever a DAG is released under open runs.
import type { Plan } from './plan.js';

/** What a run tells a worker with each job, so that the worker can hand back one that its code does not fit. */
export interface Expectation {
  /** Of the run's Plan. */
  version: string;
  deployedAt?: number;
  wiring: string;
  /** By task, where the job's inputs came from, unless that is just `version`. Null if format 1 stored them. */
  origins?: Record<string, Origin | null>;
}

/** The code that made a task's outputs. A field is left out if the items of a map differ in it. */
export interface Origin {
  version?: string;
  /** A fingerprint of the task's schema, if that converts an output to something that it would not itself accept. */
  conversion?: string;
}

/** Why a worker handed a job back. `version` is that of its code. */
export type Misfit =
  /** `swapped` means that the DAG's files on its disk are no longer those that the worker started with. */
  | { cause: 'unloaded' | 'swapped'; version?: undefined }
  /** No worker was asked: the run is pinned to this build, and its queue has only workers of others. */
  | { cause: 'missing_build'; build: string; version?: undefined }
  | { cause: 'older' | 'removed' | 'rewired'; version: string }
  /** The outputs of these tasks break the schemas that the worker has for them. `issue` is the first one's. */
  | { cause: 'reshaped'; version: string; producers: string[]; issue: string };

/** When a version was last deployed. */
export interface DeployedVersion {
  version: string;
  at: number;
}

/**
 * Versions are ordered by their latest deploy, so after a rollback the current one is the newest.
 * One that was never deployed is taken for the next, since workers may be replaced before a deploy.
 */
export function isOlder(version: string, run: Expectation, deploys: DeployedVersion[]): boolean {
  const latest = (wanted: string) => deploys.find((deploy) => deploy.version === wanted)?.at;
  // A keeper can start a run on a deploy that `deploys` does not hold yet.
  const runAt = Math.max(run.deployedAt ?? 0, latest(run.version) ?? 0);
  return version !== run.version && (latest(version) ?? Infinity) < runAt;
}

type Release = Pick<Plan, 'version' | 'build'>;

/** Deploying the one over the other changes nothing. */
export const isSameRelease = (a: Release | undefined, b: Release): boolean =>
  a?.version === b.version && a.build === b.build;
