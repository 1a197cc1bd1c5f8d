// A world's events as lines that a person can follow.
import type { SystemEvent } from '../../../src/testing/system/events.js';

const UNSHOWN = new Set([
  'format',
  'decision',
  'plan',
  'policies',
  'interval',
  'timezone',
  'project',
  'moment',
  'chain',
]);
const TIME = /\b17\d{11}\b/g;

const iso = (time: number) => new Date(time).toISOString();
const brief = (value: unknown) =>
  JSON.stringify(value, (name, field) => (UNSHOWN.has(name) || field === false ? undefined : field))
    .replace(TIME, (time) => iso(Number(time)))
    .replaceAll('"', '');

function describe(event: SystemEvent): string {
  switch (event.type) {
    case 'deployed':
      return brief({ ...event.plan, tasks: event.plan.tasks.map(withPolicy(event.plan)) });
    case 'pass_started': {
      const { run, orders, plan } = event.start;
      return `${event.runId} ${brief({ rerun: run.rerun, kind: run.kind, keeps: event.keeps, orders })} ${plan.version}`;
    }
    case 'pass_closed':
      return `${event.runId} ${event.record.outcome}`;
    case 'observed': {
      const { type, taskId = '', state = '' } = event.observation as Record<string, unknown>;
      return `${event.runId} ${type} ${taskId} ${state}`;
    }
    case 'work_sent':
    case 'work_began':
    case 'work_stopped':
      return `${event.runId} ${event.work.summary ?? event.work.label}`;
    case 'work_settled': {
      const { result, stopped = '' } = event.settlement;
      const states = result && 'outcomes' in result ? result.outcomes.map(({ state }) => state) : [];
      return `${event.runId} ${event.work.summary ?? event.work.label} ${states} ${brief(stopped)}`;
    }
    case 'signalled':
    case 'signal_dropped':
    case 'signal_unreadable':
      return `${event.id} ${event.signal.name} ${brief(event.signal.payload ?? null)}`;
    case 'requested':
      return `${event.dagId} ${event.id} ${brief(event.request)}`;
    case 'answered':
      return `${event.dagId} ${event.id} ${event.request.type} ${brief(event.answer)}`;
    default:
      return brief({ ...event, type: undefined });
  }
}

const withPolicy = (plan) => (task) => {
  const { retries, pool, timeout } = plan.policies[task.policy ?? 0];
  return { ...task, policy: undefined, inputs: undefined, retries: retries || undefined, pool, timeout };
};

export const traceOf = (log: { at: number; event: SystemEvent }[]): string[] =>
  log.map(({ at, event }) =>
    `${iso(at).slice(11, -1)} ${event.type} ${describe(event)}`.replaceAll(/2024-|:00\.000Z/g, ''),
  );
