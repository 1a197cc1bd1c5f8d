import { createHash, randomUUID } from 'node:crypto';
import { serverNow } from '../../base/clock.js';
import { TempodagError } from '../../base/errors.js';
import { canonical, isTooDeep, type Json, TOO_DEEP } from '../../base/json.js';
import { LIMITS } from '../../base/limits.js';
import type { RunSummary } from '../../protocol/report.js';
import type { TriggerRequest } from '../../protocol/requests.js';
import type { ParamsResult } from '../../protocol/work.js';
import { parseDate } from '../../timetable/date.js';
import { sendRequest } from './send-request.js';
import type { ClientContext } from '../../temporal/context.js';
import { resolveBound, resolveDate } from '../read/dates.js';
import { type OpenDag, openDag, readLedger } from '../read/open-dag.js';
import type { DateInput, TriggerOptions } from '../types/index.js';
import { callWorker } from './worker-call.js';
import {
  dateEntryOn,
  type Ledger,
  refuse,
  refuseIfRetired,
  repeatedTrigger,
  showDate,
  summaryOf,
} from '../../core/keeper/index.js';

export interface Triggered {
  run: RunSummary;
  repeated?: true;
}

/** Ids and params may be long, and the keeper keeps many. */
export const shortHash = (text: string): string => createHash('sha256').update(text).digest('base64url').slice(0, 11);

export async function trigger(ctx: ClientContext, dagId: string, options: TriggerOptions): Promise<Triggered> {
  const dag = await openDag(ctx, dagId);
  const { ledger } = dag;
  const { params } = options;
  refuseIfTooDeep(params);
  const once = onceOf(ledger, options);
  const earlier = repeatedTrigger(ledger, { once });
  if (earlier) return { run: runOn(ledger, earlier.date), repeated: true };
  refuseIfRetired(ledger);
  const date = dateToRun(ledger, options.date ?? 'latest');
  await checkParams(ctx, dag, params);
  // The moment is fixed here, so that the run has the date that we report even if no worker answers.
  const request = { type: 'trigger' as const, date, moment: serverNow(), params, once };
  const { date: taken = 0, repeated } = await sendRequest(ctx, ledger, request);
  const source = dateEntryOn(ledger, taken)?.run ? ledger : await readLedger(ctx, dagId);
  return { run: runOn(source, taken), repeated };
}

function runOn(ledger: Ledger, date: number): RunSummary {
  const dateEntry = dateEntryOn(ledger, date);
  if (dateEntry?.run) return summaryOf(ledger, dateEntry);
  const which = `"${ledger.dag.id}" at ${showDate(ledger, date)}`;
  throw new TempodagError(
    'not_found',
    `That id triggered ${which}, whose run is gone. Use another id to run it again.`,
  );
}

function onceOf(ledger: Ledger, { id, date = 'latest', params = {} }: TriggerOptions): TriggerRequest['once'] {
  if (id === undefined) return undefined;
  if (typeof id !== 'string' || id.trim() === '') refuse("A trigger's id must be text that is not empty.");
  const text = canonical(params);
  return {
    id: shortHash(id.trim()),
    params: text === '{}' ? undefined : shortHash(text),
    // By the time that it is repeated, another interval may be the latest.
    date: parseDate(date, ledger.dag.timezone).kind === 'latest' ? undefined : dateToRun(ledger, date),
  };
}

function dateToRun(ledger: Ledger, date: DateInput): number | undefined {
  if (ledger.dag.schedule) return resolveDate(ledger, date, 'new').from;
  return parseDate(date, ledger.dag.timezone).kind === 'latest' ? undefined : resolveBound(ledger, date, 'new').from;
}

export function refuseIfTooDeep(params: Json | undefined): void {
  if (isTooDeep(params)) refuse(`The value of params ${TOO_DEEP}`);
}

export async function checkParams(
  ctx: ClientContext,
  { plan, ledger }: OpenDag,
  params: Json | undefined,
): Promise<void> {
  if (!plan.params) {
    const empty = params === undefined || JSON.stringify(params) === '{}';
    if (!empty) refuse(`"${plan.id}" takes no params: none of its tasks has a params(schema) input.`);
    return;
  }
  if (params === undefined && plan.params.defaults !== undefined) return;
  if (Buffer.byteLength(JSON.stringify(params ?? {})) > LIMITS.paramsBytes) {
    refuse(`Params may be at most ${LIMITS.paramsBytes / 1024} KB. Put the data in a file, and pass its URI.`);
  }
  const request = { type: 'params', dagId: plan.id, params: params ?? {} } as const;
  const failure = `The params of "${plan.id}" could not be checked, so nothing was started.`;
  const { faults } = (await callWorker(
    ctx,
    ledger,
    `${plan.id}/params-${randomUUID()}`,
    request,
    failure,
  )) as ParamsResult;
  if (faults.length > 0) refuse(`These params do not fit "${plan.id}": ${faults.join('; ')}`);
}
