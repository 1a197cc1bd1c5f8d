// What a person would do and look at while the faults go on, and after them.
import type { Client } from '@temporalio/client';
import { mapCalls } from '../../src/temporal/map-calls.js';
import type { TempodagClient } from '../../src/client/index.js';
import { runId } from '../../src/protocol/names.js';
import { readKeeper } from '../../src/temporal/keeper.js';
import type { Evidence, Execution, Expected } from './evidence.js';
import { listRunWorkflows, readHistory } from './histories.js';
import { DAG_IDS } from './scenario.js';

export class Operator {
  private readonly redone = new Set<string>();

  constructor(
    /** It is upgraded with the workers. */
    public client: TempodagClient,
    private readonly temporal: Client,
    private readonly expected: Expected,
  ) {}

  /** Others wait for a run whose task lost its process three times. The checker objects to any other failure. */
  async rerunFailed(): Promise<void> {
    for (const { dagId, runId, logicalDate, rerun } of await this.runs('failed')) {
      if (this.redone.has(`${runId}/${rerun}`)) continue;
      await this.client.rerun(dagId, logicalDate, { failed: true });
      this.redone.add(`${runId}/${rerun}`);
    }
  }

  /** Whether nothing is left to happen, and Temporal's list has caught up. */
  async isSettled(executions: Execution[]): Promise<boolean> {
    const { runIds, asset } = this.expected;
    const consumed = new Set(executions.flatMap((execution) => execution.consumed));
    if (runIds.some((id) => id.startsWith(`${asset.producer}/`) && !consumed.has(id))) return false;
    const runs = await this.runs();
    if (runs.some(({ state }) => state !== 'success')) return false;
    const workflows = await listRunWorkflows(this.temporal);
    const latest = new Map(workflows.map(({ workflowId, status }) => [workflowId, status.name]));
    const isOpen = workflows.some(({ status }) => status.name === 'RUNNING');
    return !isOpen && [...runIds, ...runs.map((run) => run.runId)].every((id) => latest.get(id) === 'COMPLETED');
  }

  async held(): Promise<Evidence['held']> {
    const claims = (await this.client.pools()).flatMap(({ holders, waiters }) => [...holders, ...waiters]);
    const places = await mapCalls(DAG_IDS, async (dagId) => {
      const { active, watches } = (await readKeeper(this.temporal, dagId))!.state;
      return [...active.map(({ slot }) => runId(dagId, slot.from)), ...watches.map((watch) => watch.runId)];
    });
    return { slots: claims.map((claim) => `${claim.runId} ${claim.task}`), places: places.flat() };
  }

  /** What `why` says of each open run. */
  async excuses(): Promise<string[]> {
    return mapCalls(await this.runs('running'), async ({ dagId, runId, logicalDate }) => {
      const { message } = await this.client.why(dagId, logicalDate).catch((error: Error) => error);
      return `${runId}: ${message}`;
    });
  }

  async gather(executions: () => Execution[]): Promise<Evidence> {
    const histories = await mapCalls(await listRunWorkflows(this.temporal), (info) => readHistory(this.temporal, info));
    const ledger = (await this.runs()).map(({ runId, state, rerun }) => ({ runId, state, rerun }));
    return { expected: this.expected, histories, ledger, held: await this.held(), executions: executions() };
  }

  private async runs(state?: 'failed' | 'running') {
    return (await mapCalls(DAG_IDS, (dagId) => this.client.runs({ dagId, state }))).flat();
  }
}
