import { randomUUID } from 'node:crypto';
import { WorkflowFailedError } from '@temporalio/client';
import { rootCause } from '@temporalio/common';
import { TempodagError } from '../errors.js';
import { refuse } from '../ledger/refusals.js';
import type { Entry, Ledger } from '../ledger/state.js';
import { summaryOf } from '../ledger/summary.js';
import { slotOn } from '../ledger/timeline.js';
import type { Json } from '../plan/json.js';
import { LIMITS } from '../plan/limits.js';
import { taskQueue, WORKFLOW_TYPES } from '../protocol/names.js';
import { toInput } from '../protocol/release.js';
import type { RunSummary } from '../protocol/report.js';
import type { ParamsResult } from '../protocol/work.js';
import { parseDate } from '../timetable/date.js';
import type { CallStart } from '../../workflows/call.js';
import { ask, workerTrouble } from './ask.js';
import type { ClientContext } from './context.js';
import { resolveBound, resolveDate } from './dates.js';
import { type OpenDag, openDag, readLedger } from './open-dag.js';
import type { DateInput, TriggerOptions } from './types.js';

export async function trigger(ctx: ClientContext, dagId: string, options: TriggerOptions): Promise<RunSummary> {
  const dag = await openDag(ctx, dagId);
  const { ledger } = dag;
  const { params } = options;
  const date = dateToRun(ledger, options.date ?? 'latest');
  await checkParams(ctx, dag, params);
  // The moment is fixed here, so that the run has the date that we report even if no worker answers.
  const request = { type: 'trigger' as const, date, moment: Date.now(), params };
  const { date: taken = 0 } = await ask(ctx, ledger, request);
  const source = slotOn(ledger, taken)?.run ? ledger : await readLedger(ctx, dagId);
  return summaryOf(source, slotOn(source, taken) as Entry);
}

function dateToRun(ledger: Ledger, date: DateInput): number | undefined {
  if (ledger.dag.schedule) return resolveDate(ledger, date, 'new').from;
  return parseDate(date, ledger.dag.timezone).kind === 'latest' ? undefined : resolveBound(ledger, date, 'new').from;
}

/** The schemas are user code, so a worker judges. */
async function checkParams(ctx: ClientContext, { plan, ledger }: OpenDag, params: Json | undefined): Promise<void> {
  if (!plan.params) {
    const empty = params === undefined || JSON.stringify(params) === '{}';
    if (!empty) refuse(`"${plan.id}" takes no params: none of its tasks has a params(schema) input.`);
    return;
  }
  if (params === undefined && plan.params.defaults !== undefined) return;
  if (Buffer.byteLength(JSON.stringify(params ?? {})) > LIMITS.paramsBytes) {
    refuse(`Params may be at most ${LIMITS.paramsBytes / 1024} KB. Put the data in a file, and pass its URI.`);
  }
  const { project } = ledger;
  const unchecked = (why: string) =>
    new TempodagError('no_worker', `The params of "${plan.id}" could not be checked, so nothing was started. ${why}`);
  const trouble = await workerTrouble(ctx, ledger);
  if (trouble) throw unchecked(trouble.message);
  const start: CallStart = { project, request: { type: 'params', dagId: plan.id, params: params ?? {} } };
  const { faults } = (await ctx.temporal.workflow
    .execute(WORKFLOW_TYPES.call, {
      workflowId: `${plan.id}/params-${randomUUID()}`,
      taskQueue: taskQueue(project),
      workflowExecutionTimeout: '1m',
      args: toInput(start),
    })
    .catch((error: unknown) => {
      throw error instanceof WorkflowFailedError ? unchecked(rootCause(error.cause) ?? error.message) : error;
    })) as ParamsResult;
  if (faults.length > 0) refuse(`These params do not fit "${plan.id}": ${faults.join('; ')}`);
}
