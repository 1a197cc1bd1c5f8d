// The ledger's offsets decide its dates, whatever zone data the worker has.
import type { Deployment } from '../../protocol/deployment.js';
import { pinOffsets, zoneAround } from '../../timetable/pin.js';
import type { TickRule, Zoned } from '../../timetable/types.js';
import { intervalOf } from './entry.js';
import type { DateEntry, Ledger } from './state.js';

/** The zone, with the offsets that cover a run's interval and its logical date. */
export function zoneOfRun(ledger: Ledger, dateEntry: DateEntry): Zoned {
  const { start, end } = intervalOf(ledger, dateEntry);
  return zoneAround(ledger.dag, { start: Math.min(start, dateEntry.from), end: Math.max(end, dateEntry.from) });
}

/** New offsets have the same past as those that they replace, so the rules that cut that past take them too. */
export function withNewOffsets(rules: TickRule[], old: Zoned, { timezone, offsets }: Zoned): TickRule[] {
  if (old.timezone !== timezone || old.offsets === offsets) return rules;
  return rules.map((rule) =>
    rule.kind !== 'every' && rule.timezone === timezone && rule.offsets === old.offsets ? { ...rule, offsets } : rule,
  );
}

/** The deploy whose Plan runs are given, which has the ledger's offsets. */
export function withOffsetsOf({ dag }: Ledger, deployment: Deployment): Deployment {
  const { plan } = deployment;
  if (plan.timezone !== dag.timezone || plan.offsets === dag.offsets) return deployment;
  return { ...deployment, plan: pinOffsets({ ...plan, offsets: dag.offsets }) };
}

/** Leaves out of each rule the offsets that the DAG, or an earlier rule, gave last for its zone. */
export function packRules(dag: Zoned, rules: TickRule[]): TickRule[] {
  const last = new Map([[dag.timezone, dag.offsets]]);
  return rules.map((rule) => {
    if (rule.kind === 'every') return rule;
    const { offsets, ...bare } = rule;
    if (offsets === last.get(rule.timezone)) return bare;
    last.set(rule.timezone, offsets);
    return rule;
  });
}

export function unpackRules(dag: Zoned, rules: TickRule[]): TickRule[] {
  const last = new Map([[dag.timezone, dag.offsets]]);
  return rules.map((rule) => {
    if (rule.kind === 'every') return rule;
    const offsets = rule.offsets ?? last.get(rule.timezone);
    last.set(rule.timezone, offsets);
    return offsets === undefined ? rule : { ...rule, offsets };
  });
}
