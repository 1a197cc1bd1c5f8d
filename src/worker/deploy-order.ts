import { isOlder, type DeployedVersion, type Expectation, type Misfit } from '../protocol/fit.js';

/** A reading that is out of date only delays a job. Temporal Cloud allows few reads of Schedules. */
const FRESH_MS = 2000;

/** Knows whether this worker's code was deployed before a run's. It asks only while the two differ. */
export class DeployOrder {
  private readonly readings = new Map<string, Promise<DeployedVersion[]>>();

  constructor(private readonly read: (dagId: string) => Promise<DeployedVersion[]>) {}

  /** Rejects if Temporal cannot say. */
  async misfit(dagId: string, version: string, run: Expectation): Promise<Misfit | undefined> {
    if (version === run.version || run.deployedAt === undefined) return undefined;
    if (!this.readings.has(dagId)) {
      const forget = () => setTimeout(() => this.readings.delete(dagId), FRESH_MS).unref();
      this.readings.set(dagId, this.read(dagId).finally(forget));
    }
    return isOlder(version, run, await this.readings.get(dagId)!) ? { cause: 'older', version } : undefined;
  }
}
